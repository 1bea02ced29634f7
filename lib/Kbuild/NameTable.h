// Which files of the whole tree may define a function of a given name.
#pragma once

#include "SourceTree.h"

namespace kreach {

/// Sorted by file. The table in \p CacheFile is brought up to date when it has
/// no answer, reading only the files that changed.
std::vector<LexicalDefinition> findInTree(const SourceTree &Tree,
                                          std::string_view Name,
                                          const fs::path &CacheFile);

} // namespace kreach
