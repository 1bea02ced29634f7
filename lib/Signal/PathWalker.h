// Follows the paths that leave a point in a function. It remembers the sign,
// or the number, of what each path has tested or assigned, and takes no branch
// that contradicts it. Each block is entered only a few times, so paths may be
// missed.
#pragma once

#include "Analysis.h"
#include <llvm/ADT/STLFunctionalExtras.h>

namespace kreach::detect {

/// A set of possible signs. An error pointer is Negative, a valid one Positive.
enum Signs : uint8_t { Negative = 1, Zero = 2, Positive = 4, AnySign = 7 };

/// What a branch says of one expression.
struct SignTest {
  NodeId Subject = None;
  unsigned IfTrue = AnySign, IfFalse = AnySign;
};

SignTest signTestOf(const Api &Roles, const Body &Code, NodeId Condition);

class PathWalker {
public:
  /// Starts after node \p After, knowing what the way there implies; at the
  /// entry if it is None.
  PathWalker(const Api &Roles, const Body &Code, NodeId After);

  void assume(Key Subject, uint32_t Root, unsigned Possible);

  /// Takes a status that is not zero to be negative, as most error codes are.
  bool NonZeroIsError = false;

  /// Returns false to end the current path.
  using Visitor = llvm::function_ref<bool(const Node &)>;
  /// Returns true if some path left the function without being ended.
  bool walk(Visitor Visit);

  /// The visitor's own note on the current path.
  uint32_t &mark() { return Now.Mark; }
  /// The line of the last branch that the current path took, or 0.
  uint32_t lastBranch() const { return Now.BranchLine; }
  unsigned signsOf(NodeId Value) const;
  bool returnsError(const Node &At) const;

private:
  struct Fact {
    Key Subject;
    uint32_t Root;
    unsigned Possible;
    std::optional<int64_t> Number;
  };
  struct Path {
    uint32_t Block = 0, From = 0, Mark = None, BranchLine = 0;
    std::vector<Fact> Facts;
  };

  std::optional<int64_t> numberOf(NodeId Value) const;
  void assumeNumber(NodeId Subject, int64_t Number);
  bool takeComparison(NodeId Condition, bool Holds);
  bool takeCase(const Block &From, uint32_t Way);
  void replayUpTo(NodeId After);
  void forget(NodeId Place);
  void apply(const Node &At);
  bool take(const Block &From, uint32_t Way);
  bool narrow(NodeId Subject, unsigned Possible);

  const Api &Roles;
  const Body &Code;
  Path Now;
};

} // namespace kreach::detect
