// A build's records hold absolute paths. This finds where those lead after the
// build was made in a container, or moved, or copied.
#pragma once

#include "RawCommand.h"
#include <set>

namespace kreach {

class Relocation {
public:
  /// \p Here is the directory that the user named. Each of \p Given is
  /// "OLD=NEW", and wins over what is worked out.
  Relocation(fs::path Here, const std::vector<std::string> &Given);

  /// Looks for the directory \p Old, which held the file \p Probe, around Here.
  /// If \p Old still has the file, only a sign that it was copied along with
  /// Here leads away from it. Returns where it is taken to be.
  fs::path follow(const fs::path &Old, const fs::path &Probe);
  void add(const fs::path &Old, const fs::path &New);

  fs::path map(const fs::path &Path) const;
  /// Maps the command's paths, and replaces each "@FILE" by the file's words.
  /// The files' paths are added to \p ResponseFiles.
  void apply(RawCommand &Command, std::set<std::string> &ResponseFiles) const;

  /// "OLD is now NEW" for each directory that was followed.
  std::vector<std::string> Moves;

private:
  struct Prefix {
    std::string Old, New;
    /// For the directories around a tree, of which only some came along.
    bool OnlyIfThere = false;
  };

  bool isCopyOf(const fs::path &Directory) const;
  bool hasSameSeries(const fs::path &Tree) const;
  std::string mapWord(const std::string &Word, const fs::path &OldDirectory,
                      const fs::path &NewDirectory) const;

  fs::path Here;
  /// The user's come first.
  std::vector<Prefix> Prefixes;
  size_t GivenCount = 0;
};

/// The tree that an O= directory was made from, as the directory names it;
/// empty for any other directory.
fs::path linkedSource(const fs::path &Directory);

[[noreturn]] void reportMovedTree(const fs::path &Record, const fs::path &Gone);

} // namespace kreach
