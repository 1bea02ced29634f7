// The --in option of the commands that list things.
#pragma once

#include "Command.h"
#include "kreach/Index/Scope.h"

namespace kreach {

struct ScopeOption {
  std::vector<std::string> Paths;

  void declare(Command &On);
  /// Throws InputError for a path that holds no indexed file.
  PathScope in(const Index &Kernel) const { return {Kernel, Paths}; }
};

} // namespace kreach
