// The files before and after a series, worked out in memory.
#pragma once

#include "kreach/Patch/Patch.h"
#include <functional>

namespace kreach {

struct FileVersions {
  /// A renamed file is one of these, under its new name.
  std::string Path, OldPath;
  /// Empty where the file does not exist, and for a binary file.
  std::optional<std::string> Before, After;
  bool Binary = false;
};

struct AppliedSeries {
  /// How many of the patches, from the first, the tree already holds.
  size_t AlreadyApplied = 0;
  /// Sorted by Path.
  std::vector<FileVersions> Files;
};

/// Gives a file of the tree, or nothing if it does not exist.
using TreeReader =
    std::function<std::optional<std::string>(const std::string &Path)>;

/// Hunks may have moved but must match in full. Throws InputError, naming a
/// hunk, if the series fits neither forwards nor in reverse.
AppliedSeries applySeries(const std::vector<Patch> &Series,
                          const TreeReader &Read);

} // namespace kreach
