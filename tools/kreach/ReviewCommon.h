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

/// The bucket and the evidence check.
void printAssessment(const Ruling &Made);

} // namespace kreach
