// The files before and after a series, worked out in memory.
#pragma once

#include "kreach/Patch/State.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/TableFile.h"
#include "kreach/Support/VisibleTree.h"

namespace kreach {

/// For all the files that a series changes, on one side.
constexpr size_t MaxChangedSize = 96 * MiB;

struct FileVersions {
  /// A renamed file is one of these, under its new name.
  std::string Path, OldPath;
  /// Empty where the file does not exist, and if it is Binary or Withheld.
  std::optional<std::string> Before, After;
  /// The diff does not show its text.
  bool Binary = false;
  /// No model may see its text (VisibleTree), so it was not read.
  bool Withheld = false;

  bool hasText() const { return !Binary && !Withheld; }
};

struct AppliedSeries {
  /// How many of the patches the tree already holds.
  size_t AlreadyApplied = 0;
  /// Some hunks match only if spacing is ignored.
  bool IgnoredSpacing = false;
  /// Sorted by Path.
  std::vector<FileVersions> Files;
  /// Differs if the tree holds only some of the patches.
  PatchFit Fit;
  /// Of the commits, if the series came from git.
  std::vector<std::string> Messages;
};

/// A series that fits neither forwards nor in reverse.
struct MisfitError : InputError {
  using InputError::InputError;
};

/// Gives a file, or nothing if it does not exist.
using TreeReader =
    std::function<std::optional<std::string>(const std::string &Path)>;

/// Hunks may have moved, but must match in all but spacing. Throws MisfitError,
/// naming a hunk, if the series fits neither forwards nor in reverse. \p Read
/// stands in for the files of \p Tree, which still decides what is withheld.
AppliedSeries applySeries(std::vector<Patch> Series, const VisibleTree &Tree,
                          const TreeReader &Read = {});

/// The lines, counted from 1, at which a file holds that side of the hunk; of
/// several places the nearest to where the hunk says. Empty if it does not.
Range locateSide(std::span<const std::string> File, const Hunk &Part,
                 char Sign);

/// The diffs of all the patches, in order. A withheld file's has no hunks.
std::vector<FileDiff> visibleDiffs(std::vector<Patch> Series,
                                   const VisibleTree &Tree);

} // namespace kreach
