// What the review commands share. Their key=value lines are kernel-harness's,
// and scripts read them.
#pragma once

#include "Command.h"
#include "kreach/Review/Review.h"

namespace kreach {

void addReviewDirectory(Command &To, std::string &Directory);
void addSnippetFlag(Command &To, bool &IncludeSnippet);

struct StageOption {
  std::vector<std::string> Names;

  void declare(Command &On);
  /// Those that were named, or else the review's own.
  StageSet in(const Session &Home) const;
};

/// With the index that -C or --index names, else with the scan's own. Warns of
/// what has changed since the scan.
std::unique_ptr<Review> openReview(const GlobalOptions &Global,
                                   const fs::path &Directory,
                                   IndexNeed Need = IndexNeed::Current);

/// The first \p Most sweeps, a line each.
void printSweeps(const Manifest &Units, size_t Most);

/// The bucket and the evidence check of a verdict that has just been recorded.
void printAssessment(const ReviewState &State, const Ruling &Made);
/// Likewise, the units that a sweep's suspects became.
void printSuspects(const Session &Home, const SweepResult &Done);
void warnOfUnplaced(const SweepResult &Done);

} // namespace kreach
