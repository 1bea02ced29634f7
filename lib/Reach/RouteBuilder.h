#pragma once

#include "Roots.h"

namespace kreach {

/// Fills in all of Work.Out but the labels.
void buildRoutes(Workspace &Work, std::vector<FunctionRoot> Roots);

} // namespace kreach
