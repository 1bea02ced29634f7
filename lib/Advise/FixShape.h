// What one hunk of a fix took away and what it put in its place, as terms that
// other code can share: names, runs of tokens with the locals blanked, whole
// lines, and pairs of lines.
#pragma once

#include "Omission.h"
#include "kreach/Advise/Variants.h"
#include <unordered_map>

namespace kreach {

struct CodeTerm {
  uint64_t Hash;
  /// How much a term of its kind counts.
  float Weight;
  /// For a callee "foo()", a field "->foo" or a constant; else empty.
  std::string Name;
};

/// For each line. Blank lines, comments and lone braces have none.
using LineTerms = std::vector<std::vector<CodeTerm>>;

LineTerms termsOfLines(std::span<const std::string> Lines);

struct FixShape {
  struct Term {
    double Weight = 0;
    std::string Name;
    /// It counts wherever in a function it stands.
    bool IsLoose = false;
  };
  using Terms = std::unordered_map<uint64_t, Term>;

  /// The fixed function, if the hunk lies in one, and the hunk's lines in this
  /// tree, if it has them.
  CodePlace Origin;
  Range Lines;
  /// What code with the flaw looks like, and what shows that it is cured.
  Terms Flaw, Cure;
  Omission Omitted;
  bool OnlyAdds = true;
  /// How far apart the flaw's terms may lie.
  unsigned Reach = 0;
};

/// A shape for each hunk that changes C code.
std::vector<FixShape> fixShapes(TreeFunctions &Tree,
                                std::span<const FileDiff> Fix);

} // namespace kreach
