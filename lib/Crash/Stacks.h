// Sorts a report's frames into stacks by the headings between them.
#pragma once

#include "kreach/Crash/CrashReport.h"
#include <span>

namespace kreach {

struct ReportStacks {
  std::vector<Stack> Stacks;
  /// The function that the headline names, if it names one.
  std::string Place;
};

ReportStacks readStacks(std::span<const std::string_view> Lines);

/// The role of the stack that \p Line introduces, if it is a heading.
std::optional<StackRole> roleOfHeading(std::string_view Line);

} // namespace kreach
