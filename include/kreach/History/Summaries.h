// What `history stats` prints.
#pragma once

#include "kreach/History/Lifecycle.h"

namespace kreach {

/// "kreach.history-stats/1": the tables of the PatchAdvisor study.
Json historyStats(const std::vector<Lifecycle> &All);
std::string historyStatsText(const Json &Stats);

} // namespace kreach
