#pragma once

#include "kreach/Patch/Apply.h"

namespace kreach {

/// What a commit ("HEAD") or a range ("A..B") of the repository at \p Tree
/// changes. A merge counts against its first parent. If the work tree has moved
/// on so far that the change no longer fits it, both sides come from git.
/// Throws InputError.
AppliedSeries applyRevision(const fs::path &Tree, const std::string &Revision,
                            const TreeReader &Read);

} // namespace kreach
