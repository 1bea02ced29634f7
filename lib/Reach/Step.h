// What one more step does to a path: its cost, its needs and its doubts.
#pragma once

#include "Doubts.h"

namespace kreach {

/// The core defers some of a syscall's own work, such as closing a file.
template <typename Tables>
bool leavesSyscall(const Tables &Map, const RouteEdge &Edge) {
  return Edge.Kind == EdgeKind::Deferred && !Map.Components[Edge.Owner].IsCore;
}

/// What the edge's gates and its table ask.
inline Terms termsOf(const Routes &Map, const RouteEdge &Edge) {
  Terms All = Map.SetTerms[Edge.Gates];
  if (Edge.Requires != None) {
    const Provider &How = Map.Providers[Edge.Requires];
    All.Asks = All.Asks | How.asks(Edge.has(RouteEdge::NeedsHandle));
    All.Made = std::max(All.Made, How.Asks.highest());
  }
  return All;
}

/// Routes::Allowance for paths that go on from \p Start: about four calls more
/// than it took to get there.
inline uint32_t allowanceFrom(const RouteLabel &Start) {
  return Start.Cost + 10;
}

/// In a search from one start, whether the path has come so far that only
/// direct calls are still credible.
inline bool isPastHandlers(const Routes &Map, const RouteLabel &Label) {
  constexpr unsigned FarthestHandler = 35;
  return Map.Allowance != None &&
         Label.Cost > Map.Allowance + FarthestHandler && !Label.Groups;
}

/// The label that an edge leads to from \p From, if that actor can take it. For
/// an Entry edge, \p From is a default label. Parent is left to the caller.
std::optional<RouteLabel> advance(const Routes &Map, const RouteLabel &From,
                                  uint32_t Edge);

/// The order in which paths are shown.
bool isBetterPath(const RouteLabel &First, const RouteLabel &Second);

/// Folds labels into the answer for the function that they reach. \p Floor is
/// as in Routes.
Access summarise(std::span<const RouteLabel> Labels, uint8_t Floor);

} // namespace kreach
