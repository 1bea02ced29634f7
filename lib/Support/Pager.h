#pragma once

#include <string>

namespace kreach {

/// The shell command in $KREACH_PAGER or $PAGER, or else "less". Empty if the
/// user wants no pager, or if its program is not installed.
std::string chosenPager();

/// Sends stdout to \p Command, and stderr too if that is a terminal.
void startPager(const std::string &Command);
/// Closes them and waits for the pager, if one was started.
void waitForPager();

} // namespace kreach
