#pragma once

#include "Prerequisites.h"

namespace kreach {

/// Sets each context's Floor: the least privilege that is proven on any way
/// there from a process, whatever its doubts. This must come before the search,
/// which adds to the edges what it only finds likely.
void markFloors(RoutePool &Pool, const Prerequisites &Needed);

} // namespace kreach
