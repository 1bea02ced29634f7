// Untrusted text inside a message, a key=value line or a prompt.
#pragma once

#include <string>
#include <string_view>

namespace kreach {

/// Each run of spacing becomes one space, and what is past \p Longest bytes
/// becomes "...". The result is printable (Text.h).
std::string oneLine(std::string_view Text, size_t Longest = 300);

/// The end of what a program printed, indented, for an error message.
std::string lastLines(std::string_view Printed);

/// A Markdown code block whose fence is longer than any run of backticks in
/// \p Text, so that the text cannot close it.
std::string fenced(std::string_view Text, std::string_view Language = "text");

} // namespace kreach
