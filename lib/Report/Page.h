// What the pages share: one file with its style, its script and its data.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <string>

namespace kreach {

/// The text before the data and after it, from profiles/report/NAME.html and
/// NAME.js.
std::pair<std::string, std::string> frameOfPage(const std::string &Name);

/// With no "<" in it, nothing in the data can end its script element.
std::string embeddable(const Json &Value);

} // namespace kreach
