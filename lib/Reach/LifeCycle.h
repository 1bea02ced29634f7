// The code that brings a device up or down, or recovers it from a failure. A
// driver's ordinary operations can call it, but only when something has gone
// wrong, so it is not what an unprivileged caller gets to run.
#pragma once

#include "Components.h"

namespace kreach {

/// By function: the least privilege whose doing it can be.
std::vector<Level> findLifeCycleCode(RoutePool &Pool, const Components &Parts);

} // namespace kreach
