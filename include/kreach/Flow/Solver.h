// The one data-flow solver. It runs forwards over a body's blocks, in the order
// of the source, until no loop brings anything new.
//
// A client has a type State, and these methods:
//   void transfer(const Node &, State &)
//       evaluates one node.
//   bool follow(const Block &, uint32_t Way, State &)
//       takes a way out of a block; false if it cannot be taken.
//   bool join(State &Into, const State &From)
//       merges two ways into a block; true if Into changed.
// It may also have:
//   void beginPass()
//       to drop what it noted in the last pass, since only the final one
//       counts.
//   void enter(uint32_t Block, State &)
//       called before a block's nodes.
#pragma once

#include "kreach/Facts/Body.h"

namespace kreach::flow {

template <typename State> struct Solution {
  /// The state on entry to each block; none if the block cannot be reached.
  std::vector<std::optional<State>> Entries;
  /// False if the passes ran out. The caller must record that (Budget.h).
  bool Converged = true;
};

/// Starts with \p Start at the entry, or just after the node \p After.
template <typename Client, typename State = typename Client::State>
Solution<State> solve(const Body &Code, Client &Analysis, State Start,
                      NodeId After = None) {
  constexpr unsigned MostPasses = 32;
  Solution<State> Solved;
  Solved.Entries.resize(Code.Blocks.size());
  bool Again = false;
  auto Run = [&](uint32_t Number, NodeId First, State Now) {
    const Block &Here = Code.Blocks[Number];
    for (NodeId Id = First; Id < Here.Nodes.end(); ++Id)
      Analysis.transfer(Code[Id], Now);
    Table<Successor> Ways = Code.successors(Here);
    for (uint32_t Way = 0; Way < Ways.size(); ++Way) {
      // NOLINTNEXTLINE(bugprone-use-after-move): only the last way moves it.
      State Next = Way + 1 == Ways.size() ? std::move(Now) : State(Now);
      if (!Analysis.follow(Here, Way, Next))
        continue;
      std::optional<State> &Into = Solved.Entries[Ways[Way].Block];
      bool Changed = !Into || Analysis.join(*Into, Next);
      if (!Into)
        Into = std::move(Next);
      Again |= Changed && Ways[Way].Block <= Number;
    }
  };

  if (After != None)
    Run(Code.blockOf(After), After + 1, std::move(Start));
  else if (!Code.Blocks.empty())
    Solved.Entries[0] = std::move(Start);
  for (unsigned Pass = 0; Pass == 0 || (Again && Pass < MostPasses); ++Pass) {
    Again = false;
    if constexpr (requires { Analysis.beginPass(); })
      Analysis.beginPass();
    for (uint32_t Number = 0; Number < Code.Blocks.size(); ++Number) {
      if (!Solved.Entries[Number])
        continue;
      State Now = *Solved.Entries[Number];
      if constexpr (requires { Analysis.enter(Number, Now); })
        Analysis.enter(Number, Now);
      Run(Number, Code.Blocks[Number].Nodes.First, std::move(Now));
    }
  }
  Solved.Converged = !Again;
  return Solved;
}

} // namespace kreach::flow
