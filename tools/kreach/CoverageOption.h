// The --coverage option.
#pragma once

#include "Command.h"
#include "kreach/Coverage/Unfuzzed.h"

namespace kreach {

struct CoverageOption {
  std::vector<std::string> Files;

  Option declare(Command &On) {
    return On.option("--coverage FILE", Files,
                     "syzkaller's coverage, from the dashboard or a manager; "
                     "may be repeated");
  }
  FuzzerCoverage read(const Index &Kernel) const {
    return readCoverage(Files, Kernel);
  }
  /// For a Ranking; empty without the option.
  std::vector<bool> neverFuzzedIn(const Index &Kernel) const {
    return Files.empty() ? std::vector<bool>()
                         : neverFuzzed(read(Kernel), Kernel.graph());
  }
};

} // namespace kreach
