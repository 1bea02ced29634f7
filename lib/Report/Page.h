// What the pages share: one file with its style, its script and its data.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <string>

namespace kreach {

/// A page is Start, its data, Script, any elements with more data, and End. A
/// browser runs the script before it has read those elements.
struct PageFrame {
  std::string Start, Script, End;
};

/// The script is every .js file in profiles/report/shared and in
/// profiles/report/NAME, and then a call of their main().
PageFrame frameOfPage(const std::string &Name);

/// With no "<" in it, nothing in the data can end its script element.
std::string embeddable(const Json &Value);

} // namespace kreach
