// The patches in whatever `git am` takes, and which of them count.
#pragma once

#include "kreach/Patch/Patch.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach {

/// What a reader must be told of how the input was read.
struct SeriesReport {
  struct LeftOutPatch {
    std::string Subject, Reason;
  };
  std::vector<LeftOutPatch> LeftOut;
  /// The patches that subjects count but the input lacks, such as "v2 3/4".
  std::vector<std::string> Missing;
  /// Repairs to damaged diffs, and diffs that show only part of a change.
  std::vector<std::string> Notes;
  /// What was read is not the whole change.
  bool IsPartial = false;

  /// A line for each of the above. Subjects are part of the commit message, so
  /// without \p Subjects the patches that are left out are only counted.
  std::vector<std::string> lines(bool Subjects = true) const;
  /// Sets "left_out" and "missing".
  void addTo(Json &Answer) const;
};

struct PatchSeries {
  /// In the order to apply them.
  std::vector<Patch> Patches;
  SeriesReport Report;
  bool HasFixesTag = false;
  /// The text above each patch's diff.
  std::vector<std::string> Messages;
};

/// Reads diffs, mails and mboxes. Each patch's newest version counts; cover
/// letters and replies to a patch do not. Throws InputError if there is no
/// diff, or if one that counts is damaged beyond repair.
PatchSeries readPatches(std::string_view Bytes, std::string_view Origin);

/// As readPatches. A path is a file, plain or compressed, "-" for standard
/// input, a Maildir, a directory of patches or the "series" file in one.
PatchSeries readPatchFiles(const std::vector<std::string> &Paths);

} // namespace kreach
