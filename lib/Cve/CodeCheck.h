// What the tree's text says of one CVE's fix, and of the commit that brought
// its bug.
#pragma once

#include "FixSource.h"
#include "kreach/CveRecords/VersionStanding.h"
#include "kreach/Patch/State.h"

namespace kreach {

struct CheckedChange {
  std::string Name;
  /// Without documentation and tests.
  std::vector<FileDiff> Files;
  PatchFit Fit;
  /// Some patch of it is missing or damaged, so it is never surely applied.
  bool IsPartial = false;
};

class CodeCheck {
public:
  CodeCheck(const CveRecord &Record, const KernelVersion &Kernel);

  /// What the source must have loaded.
  std::vector<std::string> commits() const;

  /// Each branch has a fix of its own. The one that tells most is returned, and
  /// if two disagree, the one that is missing. Empty if the source has none.
  std::optional<CheckedChange> fix(const FixSource &From,
                                   const VisibleTree &Tree) const;
  /// Known only for a kernel whose version is older than the bug.
  std::optional<CheckedChange> bug(const FixSource &From,
                                   const VisibleTree &Tree) const;

private:
  const CveRecord &Record;
  /// The commits of the fix on the kernel's branch, and on each other, nearest
  /// first.
  std::vector<std::string> Own;
  std::vector<std::vector<std::string>> Others;
  std::vector<std::string> Causes;
};

} // namespace kreach
