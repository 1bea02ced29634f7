#pragma once

#include "Roots.h"

namespace kreach {

/// Fills in all of Pool.Out but the labels.
void buildRoutes(RoutePool &Pool, std::vector<FunctionRoot> Roots);

} // namespace kreach
