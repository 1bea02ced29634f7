// The kernel CNA's records, as far as they say where bugs have been.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

struct PastCve {
  /// Of its id.
  unsigned Year = 0, Number = 0;
  /// What its fix changed.
  std::vector<std::string> Files;
  /// A record has no list of functions, so they are looked for in its text.
  std::string Title, Description;
};

/// The published records at any depth below \p Directory, oldest first. One
/// that cannot be read is skipped with a warning. Throws InputError if there is
/// none.
std::vector<PastCve> loadPastCves(const fs::path &Directory);

} // namespace kreach
