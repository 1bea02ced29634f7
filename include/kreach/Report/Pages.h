// Other commands' answers as pages that need no network. They share the code
// and the look of a review's report.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <string>

namespace kreach {

/// From a "kreach.cves/1".
std::string cvePage(const Json &Answer);

/// From a "kreach.diff/1". \p Question says what was compared: the names
/// `before` and `after`, the attacker `as` and the paths `in`.
std::string diffPage(const Json &Answer, const Json &Question);

/// From a "kreach.history-stats/1".
std::string historyPage(const Json &Stats);

} // namespace kreach
