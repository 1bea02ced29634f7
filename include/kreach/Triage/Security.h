// What a change does to the kernel's security: the warnings that it adds or
// removes, and whom it lets in or keeps out.
#pragma once

#include "kreach/Support/Files.h"
#include "kreach/Support/JsonFwd.h"
#include <algorithm>
#include <vector>

namespace kreach {

struct SecurityFinding {
  /// The new findings come first.
  enum class Effect : uint8_t { Widens, Adds, Narrows, Removes };
  struct Step {
    std::string File;
    unsigned Line = 0;
    std::string Note;
  };

  Effect Does = Effect::Adds;
  std::string Function, File;
  /// After the change; but before it, for what the change takes away.
  unsigned Line = 0;
  std::string Detail;
  /// For a warning: its detector, and the lines that lead to it.
  std::string Detector;
  std::vector<Step> Chain;
  /// The text of the line.
  std::string Code;
  /// Who reaches the function in the index; empty if that lacks it.
  std::string Access;

  bool isNew() const { return Does <= Effect::Adds; }
};

struct SecurityReport {
  std::vector<SecurityFinding> Findings;
  /// The code that could not be compared, a sentence each.
  std::vector<std::string> Unchecked;

  bool hasNew() const {
    return std::ranges::any_of(Findings, &SecurityFinding::isNew);
  }
};

/// "widens", "adds", "narrows" or "removes".
std::string_view nameOf(SecurityFinding::Effect Does);

/// Has the new findings only, since a viewer shows each result as an alert.
Json securitySarif(const SecurityReport &Report, const fs::path &Root);

} // namespace kreach
