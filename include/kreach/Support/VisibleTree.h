// The one guard over which files can reach a model, whether in a prompt, a
// tool's answer, a patch or a repair: source, build files and documentation.
// Dot files, Markdown (where agents keep their instructions), keys and whatever
// a link leads out of the tree to are no part of it.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

class VisibleTree {
public:
  /// \p Others are the build's object root and the directories of modules
  /// outside the tree.
  explicit VisibleTree(const fs::path &Root,
                       const std::vector<fs::path> &Others = {});

  const fs::path &root() const { return Roots[0]; }

  /// Without "./" and the tree's own path in front.
  std::string relative(std::string_view Path) const;

  /// True if a model may see the file, or could if a patch made it. Ask this
  /// before text from anywhere else, such as git, stands in for the file's.
  bool allows(std::string_view Path) const;
  /// As allows, for a file that exists: where it really is.
  std::optional<fs::path> find(std::string_view Path) const;

  /// Line N is at N - 1. Throws InputError if the file is no part of the tree.
  std::vector<std::string> lines(std::string_view Path) const;
  /// As lines, in one piece and unchanged.
  std::string text(std::string_view Path) const;

  /// The files at or below \p Path, sorted. Throws InputError if there is none.
  std::vector<std::string> filesUnder(std::string_view Path) const;

private:
  std::optional<fs::path> resolve(const fs::path &Path) const;

  std::vector<fs::path> Roots;
};

} // namespace kreach
