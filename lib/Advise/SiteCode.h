// What the text of a function shows, whether this config builds it or not.
#pragma once

#include "kreach/Advise/TreeFunctions.h"
#include <set>

namespace kreach {

struct MergedFix;

struct SiteCode {
  /// Its fields ("->len"), calls ("kfree()"), structs ("struct sock") and
  /// constants.
  std::set<std::string> Terms;
  /// The fields that it assigns, as terms.
  std::set<std::string> Written;
  /// The names that it calls, joined by spaces.
  std::string Called;
  size_t Lines = 0, Tests = 0;
};

class SiteCodeReader {
public:
  /// A tree usually holds the fixes that are learnt from. If they were read,
  /// the weights would favour code that already has its check or its lock. So
  /// the lines that \p Undone added are read as the lines that they replaced.
  SiteCodeReader(TreeFunctions &Tree, const MergedFix *Undone);

  /// Empty for a function that the tree lacks.
  const SiteCode &of(const CodePlace &Place);

private:
  /// Neighbouring lines of a diff, without their indentation.
  struct Replacement {
    std::vector<std::string> Added, Removed;
  };
  std::vector<std::string> linesBeforeFix(const CodePlace &Place) const;

  TreeFunctions &Tree;
  const MergedFix *Undone;
  std::vector<Replacement> Replacements;
  std::map<std::string, SiteCode> Read;
};

} // namespace kreach
