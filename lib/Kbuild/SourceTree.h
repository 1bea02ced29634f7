#pragma once

#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Browse.h"

namespace kreach {

/// A kernel tree to read from, as an overlay would leave it.
struct SourceTree {
  fs::path Root;
  std::string Arch;
  TreeOverlay Overlay;

  /// Empty if the file is missing, unreadable or outside the tree.
  std::optional<std::string> read(std::string_view File) const;
  /// The source files on disk below \p Directory, sorted, without those of
  /// tools/ and its like.
  std::vector<std::string> kernelSources(
      const fs::path &Directory = {},
      std::initializer_list<std::string_view> Extensions = {".c", ".h"}) const;
  /// Changes when the file on disk does.
  uint64_t stamp(std::string_view File) const;
  /// The directory under arch/ that holds \p File, if it is not Arch.
  std::string_view foreignArch(std::string_view File) const;
};

/// Lines of make or Kconfig, without comments, and joined where one ends in a
/// backslash.
std::vector<std::string> logicalLines(std::string_view Text);

} // namespace kreach
