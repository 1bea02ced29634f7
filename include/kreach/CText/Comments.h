#pragma once

#include <string>

namespace kreach {

/// C text with blanks in place of its comments. Lines and columns stay.
std::string withoutComments(std::string_view Text);

/// The code of one line of a diff, trimmed. A line in the kernel's style for
/// the inside of a comment has none.
std::string codeOnLine(std::string_view Line);

} // namespace kreach
