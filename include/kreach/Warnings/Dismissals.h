// The warnings that a user has judged harmless, in a file that is meant to be
// committed. It holds no line number, time or local path, and is sorted, so
// that it changes only when a judgement does.
#pragma once

#include "kreach/Warnings/Warnings.h"
#include <map>

namespace kreach {

/// In the working directory.
constexpr const char *DefaultDismissals = "kreach-dismissals.json";

class Dismissals {
public:
  /// "kreach.dismissals/1". Throws InputError.
  static Dismissals read(const fs::path &File);
  void write(const fs::path &File) const;

  /// Sets Warning::Dismissed.
  void mark(std::span<Warning> Found) const;

  /// The reason for each.
  std::map<WarningKey, std::string> Reasons;
};

} // namespace kreach
