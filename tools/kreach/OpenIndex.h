#pragma once

#include "Command.h"
#include "kreach/Index/Index.h"

namespace kreach {

/// The index that -C and --index name. Warns if it is stale or incomplete.
std::unique_ptr<Index> openIndex(const GlobalOptions &Global);

} // namespace kreach
