// Untrusted text inside a message or a key=value line.
#pragma once

#include <string>
#include <string_view>

namespace kreach {

/// Each run of spacing becomes one space, and what is past \p Longest bytes
/// becomes "...". The result is printable (Text.h).
std::string oneLine(std::string_view Text, size_t Longest = 300);

} // namespace kreach
