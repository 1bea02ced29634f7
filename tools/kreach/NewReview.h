// From units to the manifest of a review directory, for `scan` and `variants`.
#pragma once

#include "RankOptions.h"
#include "kreach/Review/Session.h"

namespace kreach {

Candidate candidateOf(const Index &Kernel, const ReviewUnit &From);

/// Without candidates.
Manifest newManifest(const Index &Kernel, const GlobalOptions &Global,
                     const Profile &Chosen, const PromptOptions &Prompt);

} // namespace kreach
