#pragma once

#include <string>
#include <vector>

namespace kreach {

/// Line numbers, from 1, in order.
struct ChangedLines {
  std::vector<unsigned> Removed, Added;
};

/// A shortest edit, unless that is thousands of lines long: then all that lies
/// between the first and the last difference.
ChangedLines changedLines(std::string_view Before, std::string_view After);

/// That edit as the "@@" hunks of a diff, with three lines of context.
std::string unifiedHunks(std::string_view Before, std::string_view After);

} // namespace kreach
