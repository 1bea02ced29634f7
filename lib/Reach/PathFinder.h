#pragma once

#include "Routes.h"
#include "kreach/Reach/Reachability.h"

namespace kreach {

PathAnswer findPathsIn(const Routes &Map, const Graph &Calls,
                       const PathQuery &Query);

} // namespace kreach
