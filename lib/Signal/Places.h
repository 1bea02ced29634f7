// Questions about the expressions of one body.
#pragma once

#include "kreach/Facts/Body.h"

namespace kreach::detect {

/// Equal for expressions that are spelled alike; 0 if one is not comparable.
using Key = uint64_t;

/// Looks through casts, assignments, `*&` and the temporaries of macros.
NodeId bare(const Body &Code, NodeId Id);

/// Identifies a place such as `a->b[2].c`.
Key placeKey(const Body &Code, NodeId Id);
Key localKey(uint32_t Local);
/// As placeKey, and also for arithmetic on places and constants.
Key valueKey(const Body &Code, NodeId Id);

/// The local at the base of a place, or of an address within one; else None.
uint32_t rootLocal(const Body &Code, NodeId Id);

/// For `&x` the node of x; else None.
NodeId addressed(const Body &Code, NodeId Id);

/// For `p->a.b`, `*p` or `p[i]` the node of p; None if no pointer is followed.
NodeId pointerTo(const Body &Code, NodeId Place);

/// The pointer that evaluating \p At follows to read or write memory, or None.
NodeId dereferenced(const Body &Code, const Node &At);

/// As Body::argument, and None for a negative position.
inline NodeId argumentAt(const Body &Code, const Node &Call, int Position) {
  return Position < 0 ? None : Code.argument(Call, Position);
}

inline bool isConstant(const Body &Code, NodeId Id) {
  return Code[Code.origin(Id)].is(NodeKind::Constant);
}

/// False also for a block that ends in BUG or panic.
inline bool returns(const Body &Code, const Block &Here) {
  return Here.Nodes.Count && Code[Here.Nodes.end() - 1].is(NodeKind::Return);
}

/// The order of a body's blocks, and which of them dominate which.
class BlockOrder {
public:
  explicit BlockOrder(const Body &Code);

  /// Each block before its successors, but for loops.
  std::vector<uint32_t> Forward;
  /// By block: its position in Forward, its immediate dominator, and its
  /// predecessor if it has exactly one.
  std::vector<uint32_t> Rank, Dominator, OnlyPredecessor;

  bool dominates(uint32_t Earlier, uint32_t Later) const;

private:
  void findDominators(const Body &Code);
};

} // namespace kreach::detect
