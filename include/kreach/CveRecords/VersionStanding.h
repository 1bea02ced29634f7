// What a record's versions alone say about one release.
#pragma once

#include "kreach/CveRecords/CveRecord.h"

namespace kreach {

struct KernelVersion {
  KernelRelease Release;
  /// An -rc may have the bugs of its release, and lack the fixes.
  bool IsCandidate = false;

  /// Reads what `make kernelversion` prints.
  static std::optional<KernelVersion> parse(std::string_view Text);
};

struct VersionStanding {
  enum Kind : uint8_t {
    NotIntroduced,
    Fixed,
    Open,
    /// The record has a fix that is older than the bug, and none that applies.
    Contradictory,
  };
  Kind Is = NotIntroduced;
  /// The release that brought the bug; for NotIntroduced, the first that will.
  KernelRelease Introduced;
  /// The release that fixed it. For Open, the one to update to, which is on the
  /// kernel's own branch if that has one.
  std::optional<KernelRelease> Fix;
};

/// A kernel has the bug if some release that brought it precedes the kernel,
/// and no fix lies between the two. A fix that takes several releases counts
/// from the last. \p Ranges must not be empty.
VersionStanding standingOf(std::span<const CveRange> Ranges,
                           const KernelVersion &Kernel);

} // namespace kreach
