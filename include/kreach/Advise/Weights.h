// The two small models behind advice. Each is a weight for each named clue; no
// clue names a function or a file.
#pragma once

#include "kreach/Support/Files.h"
#include <map>

namespace kreach {

using ClueWeights = std::map<std::string, double, std::less<>>;

struct AdviceWeights {
  ClueWeights Sites;
  /// By reason.
  std::map<std::string, ClueWeights, std::less<>> Concerns;
  /// The day before which their history ends; empty if none was set.
  std::string Before;

  /// profiles/advice/weights.json.
  static AdviceWeights shipped();
  /// Throws InputError.
  static AdviceWeights read(const fs::path &File);
  void write(const fs::path &File) const;
};

} // namespace kreach
