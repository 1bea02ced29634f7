#pragma once

#include "Routes.h"
#include "kreach/Reach/Trial.h"

namespace kreach {

/// Searches again with the defence in place.
Trial attemptIn(const Routes &Map, const Graph &Calls, const Attack &Wanted,
                const Defence &Against, const SeccompHost &Host);

} // namespace kreach
