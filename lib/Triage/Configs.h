// The options that build the changed lines and the paths to them.
#pragma once

#include "TextChange.h"
#include "kreach/Indexer/Overlay.h"
#include "kreach/Kbuild/DotConfig.h"

namespace kreach {

class NeededOptions {
public:
  /// \p Before holds each changed file as it was.
  NeededOptions(const Index &Kernel, const TreeOverlay &Before);

  /// Skips a condition that no further option can meet.
  void add(const ConfigCondition &Needed);
  void add(const std::string &Option);

  /// For code that is parsed but not fuzzed, whose options are not confirmed.
  void addForParsing(const ConfigCondition &Needed);

  /// Has Kconfig turn the missing ones on, and \p Parser use the result.
  void settle(const TreeOverlay &Overlay, OverlayParser &Parser);
  /// Without those that Kconfig refused, which \p Notes then names.
  std::vector<std::string> confirmed(std::vector<std::string> &Notes) const;

  const DotConfig &config() const { return Config; }

private:
  void require(const std::string &Option);

  const Index &Kernel;
  const TreeOverlay &Before;
  DotConfig Config;
  std::vector<std::string> Options, Missing;
  size_t Settled = 0;
  std::string Trouble;
};

/// One line for each stretch between #if lines that \p Lines touch.
std::vector<unsigned>
linesUnderDistinctGuards(std::string_view Text,
                         const std::vector<unsigned> &Lines);

} // namespace kreach
