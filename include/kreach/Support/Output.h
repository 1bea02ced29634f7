// Files that the user names for a result, such as `report --out FILE`.
#pragma once

#include "kreach/Support/Files.h"

namespace kreach {

/// Throws InputError if writing \p Path would destroy something that kreach
/// cannot make again: a file that this run has read, a part of a review or of a
/// kernel, a database, a syzbot cache or a profile. Call it before long work.
void checkOutput(const fs::path &Path);

/// Checks \p Path and writes it, private to the user if it is new. "-" is
/// standard output.
void writeOutput(const fs::path &Path, std::string_view Bytes);

} // namespace kreach
