// The range of each variable, field and condition, on all paths to a point or
// along single paths from it.
#pragma once

#include "kreach/Flow/AccessPath.h"
#include "kreach/Flow/Budget.h"
#include "kreach/Flow/Conditions.h"
#include "kreach/Flow/Solver.h"
#include <llvm/ADT/DenseMap.h>

namespace kreach::flow {

/// What is known at one point. Of anything but a local it keeps only the signs,
/// because a callee may change it.
struct KnownRanges {
  struct Fact {
    AccessPath Of;
    NodeId Spelled;
    ValueRange Is;
  };
  llvm::SmallVector<Fact, 4> Facts;
};

class Ranges {
public:
  using State = KnownRanges;

  Ranges(const KernelApi &Api, const Body &Code, FunctionId Id,
         BudgetLog &Budgets);

  /// What holds on every path, just after the node.
  KnownRanges after(NodeId At);
  ValueRange rangeOf(const KnownRanges &Known, NodeId Value) const;
  void assume(KnownRanges &Known, NodeId Subject, ValueRange Is) const;

  void transfer(const Node &At, KnownRanges &Known) const;
  bool follow(const Block &From, uint32_t Way, KnownRanges &Known,
              bool NonZeroIsError = false) const;
  static bool join(KnownRanges &Into, const KnownRanges &From);

private:
  friend class PathWalk;
  void findLastUses();

  const KernelApi &Api;
  const Body &Code;
  FunctionId Id;
  BudgetLog &Budgets;
  /// A fact that nothing further on asks for would only split paths. These are
  /// the last block that asks, and the first that each block can lead to.
  llvm::DenseMap<AccessPath, uint32_t> LastUse;
  std::vector<uint32_t> Earliest;
  std::optional<Solution<KnownRanges>> Solved;
};

enum class Visit : uint8_t { GoOn, End, Found };

/// Follows the paths that leave a point, and takes no branch that contradicts
/// what the path has tested or assigned.
class PathWalk {
public:
  struct Path : KnownRanges {
    /// The visitor's own note. Paths with different notes are kept apart.
    uint32_t Mark = None;
    /// The line of the last branch that it took, or 0.
    uint32_t BranchLine = 0;
    uint32_t OnlyWay = None;
  };
  using State = std::vector<Path>;
  /// Returns false to end the path.
  using Visitor = llvm::function_ref<bool(const Node &, Path &)>;

  /// Starts after the node \p After; at the entry if that is None.
  PathWalk(Ranges &Values, NodeId After);
  PathWalk &assume(NodeId Subject, ValueRange Is);
  /// Takes \p Pointer to be neither null nor an error.
  PathWalk &assumeValid(NodeId Pointer) {
    return assume(Pointer, ValueRange::of(Positive));
  }
  /// Leaves the first block by this way alone.
  PathWalk &leaveBy(uint32_t Way) {
    Start.OnlyWay = Way;
    return *this;
  }
  /// Takes a status that is not zero to be negative, as most error codes are.
  bool NonZeroIsError = false;
  /// Returns true if some path left the function without being ended.
  bool walk(Visitor Keeps);
  /// Stops all paths at the first node that \p Judge calls Found; null if none.
  const Node *find(llvm::function_ref<Visit(const Node &, Path &)> Judge);
  bool returnsError(const Node &At, const Path &On) const;

  void enter(uint32_t Block, State &Paths);
  void transfer(const Node &At, State &Paths);
  bool follow(const Block &From, uint32_t Way, State &Paths) const;
  bool join(State &Into, const State &From) const;

private:
  Ranges &Values;
  NodeId After;
  Path Start;
  Visitor Keeps;
  /// By block, how many of its paths have been run.
  std::vector<uint32_t> Done;
  bool Returned = false;
};

} // namespace kreach::flow
