// Asks a model for a fix: draft, apply, compile, review, revise. The kernel's
// tree is only read, nothing is run, and the patch goes nowhere.
#pragma once

#include "kreach/Advise/Advice.h"
#include "kreach/Runner/Runner.h"

namespace kreach {

struct RepairRequest {
  unsigned Rounds = 3;
  /// The advicePrompt that each round starts with.
  std::string Guidance;
  fs::path Templates;
  /// Its Prompt and AnswerSchema are filled in.
  RunRequest Run;
  /// Is given each patch that is the best so far, so that none is lost.
  std::function<void(const std::string &)> Keep;
};

struct RepairRound {
  /// "no-answer", "does-not-apply", "does-not-compile", "unreviewed",
  /// "objections" or "accepted".
  std::string Outcome;
  /// What the next round is told.
  std::string Feedback;
};

struct RepairResult {
  std::vector<RepairRound> Rounds;
  /// For `git am`: the last draft that applied and had no compile error.
  std::string Patch;
  uint64_t Tokens = 0;

  bool isAccepted() const {
    return !Rounds.empty() && Rounds.back().Outcome == "accepted";
  }
};

RepairResult repair(Advisor &Taught, const Advice &Given,
                    const AdviceOptions &Options, const Runner &Llm,
                    const RepairRequest &Request);

} // namespace kreach
