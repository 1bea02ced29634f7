// What can be said against a draft from the code alone.
#pragma once

#include "kreach/Advise/Advice.h"

namespace kreach {

/// \p Diffs are the visibleDiffs of the draft.
std::vector<DraftFinding> checkDraft(TreeFunctions &Tree, const Draft &Patch,
                                     const std::vector<FileDiff> &Diffs,
                                     std::span<const FixSite> Sites);

} // namespace kreach
