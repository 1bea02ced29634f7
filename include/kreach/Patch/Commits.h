#pragma once

#include "kreach/Patch/Patch.h"
#include <map>
#include <span>

namespace kreach {

/// What each of these commits changes, by its hash as it is given, in lower
/// case hexadecimal. Leaves out one that \p Repository lacks, a merge, one with
/// no parent there, and one whose diff is over MaxPatchSize. Throws InputError
/// if git cannot read the repository.
std::map<std::string, Patch> readCommits(const fs::path &Repository,
                                         std::span<const std::string> Hashes);

} // namespace kreach
