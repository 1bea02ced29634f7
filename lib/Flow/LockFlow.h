// The locks along the paths of one function. Paths that hold different locks
// are kept apart, each with what it knows of values. So `if (!p) return;` tells
// the path on which a lookup failed from the one on which it locked p.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

/// Without the parameters' locks.
LockSet namedLocks(const LockSet &Locks);

class LockFlow {
public:
  using Effects = llvm::SmallDenseMap<NodeId, LockEffect>;

  /// The paths that hold the same locks.
  struct Paths {
    LockSet Taken;
    /// Those that are taken twice over, as a parent's and its child's are.
    LockSet Twice;
    /// Its callers' locks that it has let go, even if it has taken them again.
    LockSet Borrowed;
    KnownRanges Known;
    /// The last call whose effect depended on its result, and that result.
    NodeId Call = None;
    ValueRange Result;
  };
  using State = llvm::SmallVector<Paths, 1>;

  /// What the paths that return have done. The first two hold for all of them.
  struct Exit {
    LockSet Taken, Dropped, MayBeDropped;
  };

  LockFlow(const KernelApi &Api, const Body &Code, FunctionId Id,
           BudgetLog &Budgets, const Effects &ByNode)
      : Api(Api), Code(Code), Values(Api, Code, Id, Budgets), ByNode(ByNode) {}

  /// Fills in States and Exits. False if the solver's passes ran out.
  bool run();

  std::vector<LockState> States;
  /// By the Sign of the result.
  std::array<std::optional<Exit>, 3> Exits;

  void beginPass();
  void enter(uint32_t Block, const State &Now);
  void transfer(const Node &At, State &Now);
  bool follow(const Block &From, uint32_t Way, State &Now) const;
  static bool join(State &Into, const State &From);

private:
  ValueRange valueOf(const Paths &On, NodeId Value) const;
  void noteState(NodeId From, const State &Now);
  void noteExit(const Node &Return, const Paths &On);

  const KernelApi &Api;
  const Body &Code;
  Ranges Values;
  const Effects &ByNode;
  /// The blocks that the first run found no way into; empty during that run.
  std::vector<bool> SeemsDead;
};

} // namespace kreach::flow
