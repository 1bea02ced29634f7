// How many bytes of a buffer are known to be there, on every path to a node.
//
// A buffer is followed from where it is received, with no bytes known, or from
// a comparison of its length with a constant. Any other test of its length may
// prove anything, and so ends the analysis of that buffer.
#pragma once

#include "kreach/Flow/Conditions.h"
#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

/// A buffer that a function is given: as an object, or as a pointer to its
/// bytes with perhaps their length.
struct GivenBuffer {
  Position Object = -1, Data = -1, Length = -1;
  uint8_t Unused = 0;
  uint32_t Bytes = 0;
};

class CheckedBytes {
public:
  CheckedBytes(const ProgramFlow &Flow, FunctionId Id,
               std::span<const GivenBuffer> Given);

  struct Buffer {
    /// The object, or else the parameter that holds the length or the pointer.
    AccessPath Key = 0;
    int64_t Bytes = 0;
    /// The check, or the call that received or consumed bytes, which Bytes
    /// dates from. None if it dates from the entry.
    NodeId Since = None;
    /// Which of the given buffers it is; None if it starts in this function.
    uint32_t Given = None;
  };
  struct ShortRead {
    NodeId At;
    /// The bytes that it needs, from the start of the buffer.
    int64_t Needs;
    Buffer From;
    /// Or the variable that says how far it reads.
    NodeId Amount = None;
  };
  struct Passed {
    NodeId Call;
    GivenBuffer As;
    Buffer From;
  };
  std::vector<ShortRead> Reads;
  std::vector<Passed> Calls;

  /// A pointer, as an offset from the start of a buffer.
  struct Cursor {
    AccessPath Key = 0;
    int64_t Offset = 0;
    uint32_t Local = None;

    bool operator==(const Cursor &) const = default;
  };
  struct State {
    llvm::SmallVector<Buffer, 2> Buffers;
    llvm::SmallVector<Cursor, 4> Cursors;
  };

  void beginPass();
  void transfer(const Node &At, State &Now);
  bool follow(const Block &From, uint32_t Way, State &Now) const;
  static bool join(State &Into, const State &From);

private:
  std::optional<Cursor> cursorAt(const State &Now, NodeId Pointer) const;
  std::optional<Cursor> cursorTo(const State &Now, NodeId Place) const;
  /// The buffer whose length \p Value is; else 0.
  AccessPath lengthAt(NodeId Value) const;
  /// The buffer whose length \p Value is worked out from; else 0.
  AccessPath measuredBy(NodeId Value, unsigned Depth = 8) const;

  void read(const Node &At, std::optional<Cursor> From, int64_t Bytes,
            State &Now);
  void readVariable(const Node &At, NodeId Pointer, NodeId Amount, State &Now);
  void assign(const Node &At, State &Now) const;
  void call(const Node &At, State &Now);
  void notePassed(const Node &Call, State &Now);

  const ProgramFlow &Flow;
  const Body &Code;
  std::span<const GivenBuffer> Given;
  /// By local: the buffer whose length any of its values is worked out from.
  std::vector<AccessPath> Measured;
};

} // namespace kreach::flow
