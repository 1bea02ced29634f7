// The first search of the whole graph, in which an edge opens only once some
// path has provided what it needs. What that path took is added to the edge: as
// privilege if the table belongs to a handle (the caller made that socket), and
// otherwise as setup.
#pragma once

#include "Prerequisites.h"
#include "Search.h"

namespace kreach {

/// \p Walk must be new, and over Pool.Out. Afterwards no gate of an edge or of
/// a line stands for a prerequisite.
void searchWithProviders(RoutePool &Pool, const Prerequisites &Needed,
                         Search &Walk);

} // namespace kreach
