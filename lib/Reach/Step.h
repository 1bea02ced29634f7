// What one more step does to a path: its cost, its needs and its doubts.
#pragma once

#include "Doubts.h"

namespace kreach {

/// The core defers some of a syscall's own work, such as closing a file.
template <typename Tables>
bool leavesSyscall(const Tables &Map, const RouteEdge &Edge) {
  return Edge.Kind == EdgeKind::Deferred && !Map.Components[Edge.Owner].IsCore;
}

/// The label that an edge leads to from \p From, if that actor can take it. For
/// an Entry edge, \p From is a default label. Parent is left to the caller.
std::optional<RouteLabel> advance(const Routes &Map, const RouteLabel &From,
                                  uint32_t Edge);

/// The order in which paths are shown.
bool isBetterPath(const RouteLabel &First, const RouteLabel &Second);

/// Folds labels into the answer for the function that they reach. \p Floor is
/// as in a Context.
Access summarise(std::span<const RouteLabel> Labels, uint8_t Floor);

} // namespace kreach
