// What a diff does, judged from its text alone: the tree that it was made for
// is long gone.
#pragma once

#include "kreach/Crash/CrashReport.h"

namespace kreach {

struct FileDiff;

struct PatchShape {
  std::vector<std::string> Files;
  /// Without lines.
  std::vector<Frame> Functions;
  /// The study's fix patterns, the most telling first: "lock", "refcount",
  /// "missing-free", "initialisation", "bounds-check", "null-check",
  /// "return-check", "order", "type", "remove-code"; else "other". Empty if the
  /// diff is not known.
  std::vector<std::string> Patterns;
  unsigned Added = 0, Removed = 0;

  bool changes(const Frame &Function) const;
  bool changesAny(const std::vector<Frame> &Others) const;
};

/// A diff's changed lines, without their signs.
struct DiffLines {
  std::vector<std::string> Added, Removed;
};

PatchShape shapeOf(const std::vector<FileDiff> &Files);
/// Both are empty for text that is no readable diff.
PatchShape shapeOf(std::string_view Diff);
DiffLines changedLinesOf(std::string_view Diff);

/// A line of C without its comments or any white space.
std::string codeOf(std::string_view Line);

} // namespace kreach
