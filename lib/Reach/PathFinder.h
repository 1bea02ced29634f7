// The queries of Reachability that follow paths.
#pragma once

#include "Routes.h"
#include "kreach/Reach/Reachability.h"

namespace kreach {

PathAnswer findPathsIn(const Routes &Map, const Graph &Calls,
                       const PathQuery &Query);
std::vector<Entry> findEntriesIn(const Routes &Map, const Graph &Calls,
                                 const PathQuery &Query);
std::vector<ReachedFunction>
findReachedIn(const Routes &Map, const Graph &Calls, const Course &Wanted);

} // namespace kreach
