// Where --fixes finds the diffs of the commits that records name.
#pragma once

#include "kreach/CveRecords/CveRecord.h"
#include "kreach/Patch/Patch.h"
#include <memory>

namespace kreach {

struct KnownPatch {
  /// "commit 0123456789ab", or a file's name.
  std::string Name;
  /// Empty if it is damaged.
  std::vector<Patch> Parts;
};

class FixSource {
public:
  /// \p Path is a git repository if it holds any commit that \p Records name,
  /// and else a directory of patches. Throws InputError if it is neither.
  static std::unique_ptr<FixSource> open(const fs::path &Path,
                                         std::span<const CveRecord> Records,
                                         std::vector<std::string> &Caveats);
  virtual ~FixSource() = default;

  /// Makes these commits ready, in place of those before.
  virtual void load(std::span<const std::string>) {}
  /// The commit, or the patches that say that they are backports of it.
  virtual std::vector<const KnownPatch *>
  ofCommit(const std::string &Hash) const = 0;
  /// The patches that bear the CVE's id or its title. Together they are one
  /// fix.
  virtual std::vector<const KnownPatch *> ofRecord(const CveRecord &) const {
    return {};
  }
};

std::unique_ptr<FixSource> readPatchFolder(const fs::path &Directory,
                                           std::span<const CveRecord> Records,
                                           std::vector<std::string> &Caveats);

} // namespace kreach
