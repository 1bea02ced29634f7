// The options that say how CVEs are judged.
#pragma once

#include "Command.h"
#include "kreach/Cve/Formats.h"

namespace kreach {

/// --fixes and --kernel-version.
struct CveOptions {
  std::string Records, Fixes, Version;

  void declare(Command &On);
  /// Without Records, those that the index last read.
  CveAssessment assess(const Index &Kernel, std::vector<CveId> Wanted,
                       std::vector<VexStatement> Statements = {}) const;
};

void writeParts(std::span<const TextPart> Parts);

} // namespace kreach
