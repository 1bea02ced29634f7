// Gates in words. What stands for a prerequisite is the check that decides how
// hard it is to provide.
#pragma once

#include "Routes.h"

namespace kreach {

/// As it is on this machine.
PathGate describeGate(const Routes &Map, const Graph &Calls, GateId Id);

/// A set's gates, and then those of its prerequisites and of the edge's table
/// that ask more. \p Edge may be null.
std::vector<PathGate> describeGates(const Routes &Map, const Graph &Calls,
                                    GateSetId Set, const RouteEdge *Edge);

} // namespace kreach
