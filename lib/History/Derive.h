#pragma once

#include "Sqlite.h"

namespace kreach {

/// Joins the imported bugs, mail and commits into one lifecycle for each bug
/// that any of them names, and stores these in place of the old ones.
void deriveLifecycles(Database &Data);

} // namespace kreach
