#pragma once

#include <map>
#include <string>

namespace kreach {

/// The line of each value in valid JSON text, by its JSON pointer.
std::map<std::string, unsigned> linesOfJson(std::string_view Text);

} // namespace kreach
