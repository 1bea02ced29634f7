#pragma once

#include "kreach/Index/Queries.h"
#include "kreach/Support/Json.h"

namespace kreach {

/// The "function" argument. Prompts write FILE::NAME, so models do too.
inline std::string functionOf(const Json &Arguments) {
  std::string Spec = Arguments.value("function", "");
  if (size_t Scope = Spec.find("::"); Scope != Spec.npos)
    Spec.erase(Scope, 1);
  if (Spec.ends_with("()"))
    Spec.resize(Spec.size() - 2);
  return Spec;
}

/// The "as", "from", "via" and "avoid" arguments.
inline CourseNames courseOf(const Json &Arguments) {
  return {Arguments.value("as", ""), Arguments.value("from", ""),
          Arguments.value("via", std::vector<std::string>()),
          Arguments.value("avoid", std::vector<std::string>())};
}

} // namespace kreach
