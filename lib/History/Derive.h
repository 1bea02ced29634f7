#pragma once

#include "Sqlite.h"
#include "kreach/History/Lifecycle.h"

namespace kreach {

/// Joins the imported bugs, mail and commits into one lifecycle for each bug
/// that any of them names.
std::vector<Lifecycle> deriveLifecycles(Database &Data);

} // namespace kreach
