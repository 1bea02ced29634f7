// The facts that indexing has stored, in the form that parsing one file gives.
#pragma once

#include "FactsCache.h"

namespace kreach {

class StoredUnits {
public:
  StoredUnits(const IndexLayout &Layout, const KernelBuild &Build)
      : Layout(Layout), Build(Build) {}

  /// Reads these files' facts in place of those that it read before, unless
  /// parsing them would be quicker.
  void load(const std::set<std::string> &Files);
  /// With the header code that the file needs, and its sources by absolute
  /// path. None if they were not read, or are missing, damaged or out of date.
  std::optional<Facts> factsOf(const std::string &File,
                               SymbolPool &Symbols) const;

private:
  const IndexLayout &Layout;
  const KernelBuild &Build;
  std::optional<FactsCache> Cache;
  LinkInput Loaded;
  std::map<std::string, std::vector<FileStamp>> Sources;
};

} // namespace kreach
