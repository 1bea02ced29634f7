#pragma once

#include "kreach/Support/Error.h"
#include <string>

namespace kreach {

/// Where a part of a policy was said.
struct PolicyLine {
  std::string File;
  unsigned Line = 0;

  [[noreturn]] void reject(std::string_view Why) const {
    throw InputError("{}:{}: {}", File, Line, Why);
  }
};

} // namespace kreach
