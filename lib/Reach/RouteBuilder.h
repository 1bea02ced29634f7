#pragma once

#include "Prerequisites.h"
#include "Roots.h"

namespace kreach {

/// Makes Pool.Out's contexts and edges, and notes what they need and provide.
void buildRoutes(RoutePool &Pool, const TableReader &Tables,
                 Prerequisites &Needed, std::vector<FunctionRoot> Roots);

} // namespace kreach
