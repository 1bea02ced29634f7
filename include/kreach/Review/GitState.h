// What git says about the tree under review.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

struct GitState {
  /// The tree is a git work tree, or a tracked directory of one.
  bool IsGit = false;
  bool StatusOk = false;
  std::string Branch, Head;
  /// Changed and untracked files, relative to the tree.
  std::vector<std::string> DirtyFiles;
  /// Why the state is not known.
  std::string Error;

  bool known() const { return IsGit && StatusOk && !Head.empty(); }
  bool dirty() const { return !DirtyFiles.empty(); }
};

/// Never throws, and writes nothing to the repository.
GitState readGitState(const fs::path &Tree);

/// Empty outside git.
std::string readGitHead(const fs::path &Tree);

/// True if the repository has a commit of that hash, on any branch.
bool hasCommit(const fs::path &Tree, const std::string &Hash);

} // namespace kreach
