// Whether a step is credible. That depends on the path so far: whose object it
// has in hand, and what kind of work it is doing.
#pragma once

#include "Routes.h"

namespace kreach {

/// A path remembers its owner for this many calls into shared code.
constexpr uint8_t LongestAway = 10;

/// A class calls its drivers from its own code, or by way of a few helpers.
constexpr unsigned NearClass = 3;

/// What speaks against the edge for every path.
inline DoubtId doubtOf(const Routes &Map, const RouteEdge &Edge) {
  return !Edge.Doubt && Edge.Requires != None &&
                 Map.Providers[Edge.Requires].Doubts
             ? NotInstalled
             : Edge.Doubt;
}

/// Brings \p Next, which already has the step's needs, up to date with its
/// owner, its work and its doubts.
void judgeStep(const Routes &Map, const RouteEdge &Edge, RouteLabel &Next);

} // namespace kreach
