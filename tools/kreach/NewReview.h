// From units to the manifest of a review directory, for `scan` and `variants`.
#pragma once

#include "RankOptions.h"
#include "kreach/Review/NewUnits.h"
#include "kreach/Review/Session.h"

namespace kreach {

/// Without candidates.
Manifest newManifest(const Index &Kernel, const GlobalOptions &Global,
                     const Profile &Chosen, const PromptOptions &Prompt);

} // namespace kreach
