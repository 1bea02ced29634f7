// Tells whether any of many files has changed. Every query does that for the
// whole tree, so it takes as few system calls as it can.
#pragma once

#include "kreach/Support/Symbols.h"

namespace kreach {

struct FileStamp {
  std::string Path;
  /// The time of the last change to the inode, which no program can set back.
  int64_t Changed = 0;
  /// -1 if the file is missing.
  int64_t Size = -1;

  static FileStamp of(const std::string &Path);
  /// Matches no state of the file: for one that changed while it was used.
  static FileStamp outdated(const std::string &Path) { return {Path, -1}; }
  bool operator==(const FileStamp &) const = default;
};

void saveStamps(std::vector<FileStamp> Stamps, TableWriter &Out);
/// The files that no longer match their stamps.
std::vector<std::string> changedFiles(const TableFile &Saved);
/// Those that were there when they were stamped.
std::vector<fs::path> stampedFiles(const TableFile &Saved);

} // namespace kreach
