#pragma once

#include "Routes.h"
#include "kreach/Reach/Reachability.h"

namespace kreach {

/// Who can load each module, as the survey found it.
std::vector<ModuleAccess> findModuleWays(const Routes &Map);

} // namespace kreach
