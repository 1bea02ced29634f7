// A ranking profile: which directories to read, and what each fact is worth.
#pragma once

#include "kreach/Support/Files.h"
#include <map>
#include <vector>

namespace kreach {

/// A regular expression of a kernel-harness profile, matched line by line.
struct LinePattern {
  std::string Name, Pattern, Rationale;
  double Weight = 0;
};

struct Profile {
  std::string Name;
  fs::path File;
  /// Changes when the file, or one that it extends, does.
  uint64_t Fingerprint = 0;
  /// Directories or files; empty for the whole tree.
  std::vector<std::string> IncludeDirs;
  /// Points by group and name. Those of "path" are by directory, and add up.
  std::map<std::string, std::map<std::string, double>> Weights;
  /// The group and name of each weight that the user wrote, in a group that can
  /// have any name.
  std::vector<std::pair<std::string, std::string>> OwnNames;
  std::vector<LinePattern> Patterns;
  /// How many pattern hits count in one function.
  unsigned MaxPatternHits = 12;
  /// How many units one file may have before every other file has had its turn.
  unsigned UnitsPerFile = 2;

  /// One of names(). Throws InputError.
  static Profile named(std::string_view Name);
  /// kreach's format or kernel-harness's. Throws InputError.
  static Profile read(const fs::path &File);
  static std::vector<std::string> names();

  bool includes(std::string_view File) const;
  double weight(const std::string &Group, const std::string &Name) const;
};

} // namespace kreach
