// Facts kept for all of a user's build directories and checkouts. They are
// copied in and out, so an index never depends on what this cache still holds.
#pragma once

#include "FactsCache.h"

namespace kreach {

class SharedCache {
public:
  SharedCache(const fs::path &Directory, const IndexLayout &Local,
              const KernelBuild &Build);

  /// Copies the facts that hold for these commands to the local cache.
  void fetch(const std::vector<const CompileCommand *> &Commands,
             const FactsCache &To);
  /// Copies the local facts of these commands here, and then removes the files
  /// that were used longest ago until no more than \p Limit bytes are left.
  void store(const std::vector<const CompileCommand *> &Commands,
             FactsCache &From, uint64_t Limit);

private:
  /// What the names of a command's facts start with, wherever its tree is.
  std::string prefixOf(const CompileCommand &Command) const;
  void trim(uint64_t Limit) const;

  IndexLayout Shared;
  const IndexLayout &Local;
  const KernelBuild &Build;
};

} // namespace kreach
