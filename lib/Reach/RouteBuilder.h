#pragma once

#include "Prerequisites.h"
#include "Roots.h"

namespace kreach {

/// Makes Pool.Out's contexts and edges, and notes what they need and provide.
/// Saves what an update needs in \p Basis.
void buildRoutes(RoutePool &Pool, const TableReader &Tables,
                 Prerequisites &Needed, std::vector<FunctionRoot> Roots,
                 TableWriter &Basis);

} // namespace kreach
