// A case is a few lines of C. A line that must fire ends with `// KIND`, or
// `// KIND checked`; every other line must stay silent. It is indexed by the
// real program, so reachability takes part as it does for a kernel.
#pragma once

#include "TinyKernel.h"
#include "kreach/Detectors/Signals.h"
#include "kreach/Index/Index.h"

namespace kreach::test {

class Snippet {
public:
  /// \p Source may use the stand-ins for kernel APIs in Snippet.cpp. \p Model
  /// is a user's model file.
  explicit Snippet(const std::string &Source, const std::string &Model = "{}");

  /// Compares the hits of these kinds with the marks in the source.
  void expect(const std::vector<std::string> &Kinds) const;
  /// The text of every hit of a kind, with its chain.
  std::string textOf(std::string_view Kind) const;
  /// "function kind [locks]" for each use of a field.
  std::vector<std::string> usesOf(std::string_view Field) const;

private:
  std::string Source;
  TinyKernel Tree;
  std::optional<Index> Kernel;
  std::optional<Signals> Found;
};

} // namespace kreach::test
