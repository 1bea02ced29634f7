#pragma once

#include "Routes.h"

namespace kreach {

/// Fills in what follows from the contexts and edges: the ways to look them up
/// backwards, and what lies ahead of each context.
void indexRoutes(RouteDraft &Out, size_t Functions);

} // namespace kreach
