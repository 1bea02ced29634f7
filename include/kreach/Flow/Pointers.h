// Which nodes follow a pointer and which test it, in the function itself or in
// a callee.
#pragma once

#include "kreach/Flow/AccessPath.h"
#include <llvm/ADT/STLFunctionalExtras.h>

namespace kreach::flow {

class ProgramFlow;

/// What a function does with its pointer parameters, a bit for each.
struct PointerSummary {
  /// It may read or write what they point to.
  uint32_t Follows = 0;
  /// It does so and never tests them, so they must be valid.
  uint32_t Requires = 0;
  uint32_t Tests = 0;
};

PointerSummary summarisePointers(const ProgramFlow &Flow, const Body &Code);

/// For `p`, `&p->a`, `p->array` and `p + 4`, the node of p. None for the
/// address of a variable.
NodeId basePointer(const Body &Code, NodeId Address);

enum class PointerUse : uint8_t {
  Any,
  /// Leaves out a callee that tests the pointer first.
  Untested,
};

/// Calls \p Visit with each pointer that \p At follows.
void forEachFollowed(const ProgramFlow &Flow, const Body &Code, const Node &At,
                     PointerUse Which, llvm::function_ref<void(NodeId)> Visit);
bool follows(const ProgramFlow &Flow, const Body &Code, const Node &At,
             AccessPath Pointer, PointerUse Which = PointerUse::Any);

/// The ways in which a pointer can be invalid, as bits.
enum Failing : uint8_t { AsNull = 1, AsError = 2, AsEither = 3 };

struct PointerTest {
  /// The node that makes the test, and the pointer.
  NodeId At = None, Pointer = None;
  Failing For = AsEither;
};

/// All that a body makes, in the order of its nodes.
std::vector<PointerTest> pointerTestsIn(const ProgramFlow &Flow,
                                        const Body &Code);

} // namespace kreach::flow
