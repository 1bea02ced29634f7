// Unified diffs.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

constexpr size_t MaxPatchSize = 64 * MiB, MaxPatchLines = 2'000'000,
                 MaxPatchFiles = 20'000;

struct Hunk {
  /// For a side with no lines, the line before.
  unsigned OldStart = 0, NewStart = 0;
  /// The whole "@@" line. The name in it is often that of the function before
  /// the changed one.
  std::string Header;
  /// Each starts with ' ', '-' or '+'.
  std::vector<std::string> Lines;

  /// The lines of the old ('-') or new ('+') side, without their signs.
  std::vector<std::string_view> side(char Sign) const;
};

struct FileDiff {
  /// Relative to the source root. OldPath is empty for a new file or a copy's
  /// target, NewPath for a deleted file.
  std::string OldPath, NewPath;
  /// The file that a copy starts from.
  std::string CopiedFrom;
  bool Binary = false;
  std::vector<Hunk> Hunks;
  /// A symbolic link or a submodule, whose hunks are not a file's text.
  bool IsLink = false;
  /// Without git's header the paths may start with the tree's own directory.
  bool HasGitHeader = false;
  /// A merge's combined diff, read against the first parent.
  bool IsCombined = false;
  /// Some lines had no ' ', '+' or '-' in front, as mail programs leave them.
  bool IsMended = false;

  const std::string &path() const {
    return NewPath.empty() ? OldPath : NewPath;
  }
};

struct Patch {
  /// With its "[PATCH v2 1/3]"; empty for a bare diff.
  std::string Subject;
  std::vector<FileDiff> Files;
};

enum class Damage : uint8_t {
  Refuse, ///< Mend it, or throw InputError, naming the line.
  Skip,   ///< Keep what can be read: for mail archives.
};

/// Every diff in \p Text, which is clean (see cleanText) and not MIME-encoded.
/// Other text is skipped. Damage is a hunk that is cut short, or a path that
/// leaves the tree.
std::vector<FileDiff> parseDiff(std::string_view Text, std::string_view Origin,
                                Damage OnDamage = Damage::Refuse);

} // namespace kreach
