#pragma once

#include "Workspace.h"

namespace kreach {

/// Fills in all of Work.Out but the labels.
void buildRoutes(Workspace &Work, const fs::path &SourceRoot);

} // namespace kreach
