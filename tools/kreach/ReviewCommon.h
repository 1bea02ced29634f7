// What the review commands share. Their key=value lines are kernel-harness's,
// and scripts read them.
#pragma once

#include "Command.h"
#include "kreach/Review/Review.h"

namespace kreach {

void addReviewDirectory(Command &To, std::string &Directory);
void addSnippetFlag(Command &To, bool &IncludeSnippet);

/// With the index that -C or --index names, else with the scan's own. Warns of
/// what has changed since the scan.
std::unique_ptr<Review> openReview(const GlobalOptions &Global,
                                   const fs::path &Directory,
                                   IndexNeed Need = IndexNeed::Current);

/// Marks a prompt as pending and prints it; the next one, without \p Rank.
/// Returns the exit code: 1 if nothing is left.
int printReviewPrompt(Review &Work, std::optional<unsigned> Rank,
                      bool IncludeSnippet, const std::string &Extra = "");

/// The options of `record` and `ingest`.
struct VerdictOptions {
  std::string Directory, Target, NextPrompt;
  unsigned Rank = 0;
  bool NoAutoAdvance = false;
};
void addVerdictOptions(Command &To, VerdictOptions &Options);

/// The review that an answer about \p Target is for. It may be empty.
std::unique_ptr<Review> openReviewFor(const GlobalOptions &Global,
                                      const VerdictOptions &Options,
                                      const std::string &Target);

/// Records the verdict and prints what follows from it.
Ruling submitVerdict(Review &Work, const VerdictOptions &Options,
                     Submission Given);

/// The bucket and the evidence check.
void printAssessment(const Ruling &Made);

} // namespace kreach
