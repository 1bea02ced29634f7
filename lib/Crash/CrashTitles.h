// The first line of a report, and the title that syzbot would give it.
#pragma once

#include "kreach/Crash/CrashReport.h"

namespace kreach {

/// If \p Line starts a report, its title with "{access}" and "{function}" still
/// to be filled in.
std::optional<std::string> titlePatternOf(std::string_view Line);

/// Fills in a pattern from the report's stacks and text.
std::string completeTitle(std::string Pattern, const CrashReport &Report);

} // namespace kreach
