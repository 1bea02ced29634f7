// Looking through files and directories that may be missing.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

/// As readFile; empty if there is no such file.
inline std::string readIfThere(const fs::path &Path, size_t Limit) {
  return tryReadFile(Path, Limit).value_or("");
}

/// In no order. Empty if there is no such directory.
inline std::vector<fs::path> entriesOf(const fs::path &Directory) {
  std::error_code Missing;
  return {fs::directory_iterator(Directory, Missing), fs::directory_iterator()};
}

using TreeWalk = fs::recursive_directory_iterator;

/// As entriesOf, at any depth.
inline TreeWalk entriesBelow(const fs::path &Directory) {
  std::error_code Missing;
  return {Directory, Missing};
}

/// Calls \p Visit with the walk at each entry below \p Root, so that it can
/// prune it. Passes over the directories that it may not read, and returns any
/// other fault, which ends the walk.
template <typename Visitor>
std::error_code walkTree(const fs::path &Root, Visitor Visit) {
  std::error_code Error;
  for (TreeWalk At(Root, fs::directory_options::skip_permission_denied, Error);
       !Error && At != TreeWalk(); At.increment(Error))
    Visit(At);
  return Error;
}

} // namespace kreach
