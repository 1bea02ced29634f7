// A case is a few lines of C. A line that must fire ends with `// KIND`, or
// `// KIND checked`; every other line must stay silent.
#pragma once

#include "TinyKernel.h"
#include "kreach/Signal/Signals.h"

namespace kreach::test {

class Snippet {
public:
  /// \p Source may use the stand-ins for kernel APIs in Snippet.cpp.
  explicit Snippet(const std::string &Source);

  /// Compares the hits of these kinds with the marks in the source.
  void expect(const std::vector<std::string> &Kinds) const;
  /// The text of every hit of a kind, with its chain.
  std::string textOf(std::string_view Kind) const;
  /// "function kind [locks]" for each use of a field.
  std::vector<std::string> usesOf(std::string_view Field) const;

  std::string Source;
  std::unique_ptr<Program> Linked;

private:
  SignalTables<Vector> Tables;
};

} // namespace kreach::test
