// A scratch copy of the files that a model edits, laid over the kernel's tree.
#pragma once

#include "kreach/Indexer/Overlay.h"

namespace kreach {

class Worktree {
public:
  explicit Worktree(const Index &Kernel) : Kernel(Kernel), Parser(Kernel, 1) {}

  /// Throws InputError, in words for the model, unless \p File is C code in the
  /// tree and holds \p Old exactly once.
  void replace(const std::string &File, const std::string &Old,
               const std::string &New);

  /// As git writes it; empty if nothing has changed.
  std::string diff() const;

  struct Compiled {
    /// Clang's errors; empty if there are none.
    std::string Errors;
    /// The edited files that this config does not build.
    std::vector<std::string> Unchecked;
  };
  /// Runs Clang's front end, with the build's flags, on each edited C file and
  /// on one user of each edited header.
  Compiled compile();

private:
  std::string original(const std::string &File) const;

  const Index &Kernel;
  OverlayParser Parser;
  TreeOverlay Edited;
};

} // namespace kreach
