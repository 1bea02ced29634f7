// What `history stats` and `history export` print.
#pragma once

#include "kreach/History/Lifecycle.h"

namespace kreach {

/// "kreach.history-stats/1": the tables of the PatchAdvisor study.
Json historyStats(const std::vector<Lifecycle> &All);
std::string historyStatsText(const Json &Stats);

/// What a model that writes diagnoses is told, in training and in use.
std::string advisorQuestion(std::string_view Report);

/// A chat in which the assistant diagnoses the report, for fine-tuning. Null if
/// the report or the fixed code is unknown. Needs HistoryDetail::Texts.
Json trainingChat(const Lifecycle &Life);

} // namespace kreach
