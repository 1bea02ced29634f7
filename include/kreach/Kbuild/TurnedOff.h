#pragma once

#include "kreach/Support/Files.h"
#include <set>

namespace kreach {

/// The options that the user's config has on and that Kconfig turned off here,
/// for want of a tool for example. \p State is a BuildRequest's StateDirectory.
std::set<std::string> optionsTurnedOff(const fs::path &State);

} // namespace kreach
