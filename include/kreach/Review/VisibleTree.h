// The part of a kernel tree that a model may name and be shown: source, build
// files and documentation. Dot files, Markdown (where agents keep their
// instructions), keys and whatever a link leads out of the tree to are no part
// of it.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

class VisibleTree {
public:
  /// \p Generated is the build's object root, if it has one of its own.
  explicit VisibleTree(const fs::path &Root, const fs::path &Generated = {});

  const fs::path &root() const { return Roots[0]; }

  /// Without "./" and the tree's own path in front.
  std::string relative(std::string_view Path) const;

  /// Line N is at N - 1. Throws InputError if the file is no part of the tree.
  std::vector<std::string> lines(std::string_view Path) const;
  /// As lines, in one piece and unchanged.
  std::string text(std::string_view Path) const;

  /// The files at or below \p Path, sorted. Throws InputError if there is none.
  std::vector<std::string> filesUnder(std::string_view Path) const;

private:
  std::vector<fs::path> Roots;
};

} // namespace kreach
