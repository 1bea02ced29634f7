// GCC and later Clangs know processors, ABIs and dialects that this Clang does
// not. One such value would otherwise cost every file of the build.
#pragma once

#include <string>
#include <vector>

namespace kreach {

/// \p Arguments without the flags that Clang refuses for their target.
std::vector<std::string>
withoutRefusedFlags(std::vector<std::string> Arguments);

} // namespace kreach
