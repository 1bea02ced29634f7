#pragma once

#include "kreach/Patch/Apply.h"

namespace kreach {

/// What a commit or a range of the tree's repository changes, however git
/// spells it. A merge counts against its first parent. If the work tree has
/// moved on so far that the change no longer fits it, both sides come from git.
/// Throws InputError, also for a range that holds no commit.
AppliedSeries applyRevision(const VisibleTree &Tree,
                            const std::string &Revision);

} // namespace kreach
