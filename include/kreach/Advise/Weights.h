// What advice has learnt from a history. No clue names a function or a file.
#pragma once

#include "kreach/Support/Files.h"
#include <map>

namespace kreach {

using ClueWeights = std::map<std::string, double, std::less<>>;

struct AdviceWeights {
  ClueWeights Sites;
  /// For each reason, the share of revised patches that met it.
  std::map<std::string, double> Concerns;
  /// The day before which their history ends; empty if none was set.
  std::string Before;
  /// How many past fixes Sites was trained on.
  size_t TrainedOn = 0;

  /// profiles/advice/weights.json.
  static AdviceWeights shipped();
  /// Throws InputError.
  static AdviceWeights read(const fs::path &File);
  void write(const fs::path &File) const;
};

} // namespace kreach
