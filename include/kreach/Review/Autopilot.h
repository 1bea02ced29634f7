// Works through a review with a runner, unattended. It keeps no state of its
// own, so running it again resumes.
#pragma once

#include "kreach/Review/Review.h"
#include "kreach/Runner/Runner.h"

namespace kreach {

/// The stages to run, each with its own model.
using StageRunners = std::map<ReviewStage, std::unique_ptr<Runner>>;

struct AutopilotOptions {
  std::chrono::milliseconds Duration = std::chrono::hours(1),
                            PerRunTimeout = std::chrono::minutes(20);
  /// 0 for none.
  uint64_t TokenBudget = 0;
  unsigned Jobs = 1;
  bool IncludeSnippet = false, StopOnFinding = false, RequireCleanTree = false,
       RetrySetAside = false;
};

struct AutopilotSummary {
  /// "all_reviewed", "duration", "token_budget", "finding" or "runner_failing".
  std::string StopReason;
  unsigned Runs = 0, Verdicts = 0, Findings = 0, Supported = 0, Unverified = 0,
           SetAside = 0;
  /// The answers to sweeps and to refutations, and what came of them.
  unsigned Sweeps = 0, Suspects = 0, Refutations = 0, Refuted = 0;
  TokenCount Tokens;
  /// Of the last run that gave no answer.
  std::string LastError;
};

/// Throws InputError if a clean tree is required and not there, and Failure if
/// another autopilot is at work in the directory.
AutopilotSummary runAutopilot(Review &Work, const StageRunners &Llms,
                              const Toolbox &Tools,
                              const AutopilotOptions &Options);

} // namespace kreach
