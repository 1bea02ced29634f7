// Objects that hold received bytes and their length, such as a packet: which
// pointers lead into the bytes, and which calls measure or move them.
#pragma once

#include "kreach/Flow/AccessPath.h"
#include "kreach/Flow/KernelApi.h"

namespace kreach::flow {

class ProgramFlow;

/// What a function does with the buffers among its parameters, a bit for each.
struct BufferSummary {
  /// It reads their length.
  uint32_t Measures = 0;
  /// It changes where their bytes start.
  uint32_t Shifts = 0;
  /// It may put their bytes into new memory, and free the old.
  uint32_t Moves = 0;
  /// The buffer that its result points into, and whether at the start.
  Position PointsInto = -1;
  bool AtStart = false;
  uint8_t Unused[2] = {};
};

BufferSummary summariseBuffers(const ProgramFlow &Flow, const Body &Code);

/// The buffers that the pointers of one body lead into.
class BufferPointers {
public:
  BufferPointers(const ProgramFlow &Flow, const Body &Code);

  /// The node that names the buffer; None if \p Pointer leads into none. A
  /// local leads into a buffer if any of its values does.
  NodeId bufferOf(NodeId Pointer) const;

private:
  const ProgramFlow &Flow;
  const Body &Code;
  /// By local.
  std::vector<NodeId> Buffers;
};

/// True if \p At is a call that may move the bytes of \p Buffer.
bool movesBytes(const ProgramFlow &Flow, const Body &Code, const Node &At,
                AccessPath Buffer);

} // namespace kreach::flow
