// A snippet, indexed after a few declarations in the kernel's style.
#pragma once

#include "TinyKernel.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

class Sketch : public TinyKernel {
public:
  /// \p Source keeps its line numbers. \p Model is a user's model file.
  explicit Sketch(const std::string &Source, const std::string &File = "main.c",
                  const std::string &Model = "");
  /// Several files, each of which also gets include/shared.h.
  explicit Sketch(std::map<std::string, std::string> Files,
                  const std::string &Shared);

  Json reach(const std::string &Function,
             std::vector<std::string> Options = {}) const;
  /// "privilege/setup", or the status of a function with no local path.
  std::string needs(const std::string &Function) const;
  /// The same, then "doubtful" if it has no credible path.
  std::string answer(const std::string &Function) const;
  /// The function's actors, joined by spaces.
  std::string actors(const std::string &Function) const;
  /// "function: reason" for each doubt of the best path.
  std::string doubts(const std::string &Function,
                     std::vector<std::string> Options = {}) const;
  /// "kind name" of the best path.
  std::string entry(const std::string &Function) const;
  /// "kind: detail @line" for each gate of the best path.
  std::string gates(const std::string &Function) const;
};

} // namespace kreach::test
