// How far a review has come, and what the rest of it will take.
#pragma once

#include "kreach/Review/State.h"

namespace kreach {

/// The functions that an answered sweep held or that have a verdict, each once,
/// by who can reach them.
SurfaceTotals surfaceRead(const Manifest &Units, const ReviewState &State);

/// What the answers so far have taken, as far as a runner has reported it.
uint64_t tokensSpent(const ReviewState &State);

struct StageForecast {
  ReviewStage Stage = ReviewStage::Investigate;
  /// The prompts that are due, and those that earlier stages are likely to add.
  size_t Due = 0, Expected = 0;
  uint64_t Tokens = 0;
  /// Tokens rests on this review's runs, and not on the prompts' sizes alone.
  bool IsMeasured = false;
};

/// One for each of \p Stages.
std::vector<StageForecast> forecast(const Manifest &Units,
                                    const ReviewState &State,
                                    const StageSet &Stages);
uint64_t totalTokens(const std::vector<StageForecast> &Stages);
/// "sweep: 12 prompts, about 140000 tokens".
std::string forecastText(const StageForecast &One);

} // namespace kreach
