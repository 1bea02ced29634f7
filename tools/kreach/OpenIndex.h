#pragma once

#include "Command.h"
#include "kreach/Index/Index.h"

namespace kreach {

/// The index that -C and --index name, brought up to date. Warns of all that it
/// leaves out.
std::unique_ptr<Index> openIndex(const GlobalOptions &Global);

/// The same, for a command that warns only of what could change its answer.
std::unique_ptr<Index> openIndexQuietly(const GlobalOptions &Global);
void warnOf(const std::vector<std::string> &Caveats);
/// For a command that shows the function's signals.
void warnOfBudgets(const Index &Kernel, FunctionId Id);

} // namespace kreach
