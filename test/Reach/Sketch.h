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

  Json reach(const std::string &Function,
             std::vector<std::string> Options = {}) const;
  /// "privilege/setup", or the status of a function with no local path.
  std::string needs(const std::string &Function) const;
  /// "kind name" of the best path.
  std::string entry(const std::string &Function) const;
  /// "kind: detail @line" for each gate of the best path.
  std::string gates(const std::string &Function) const;
};

} // namespace kreach::test
