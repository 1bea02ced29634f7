// A patch that does not fit the tree, placed by the names of its functions.
#pragma once

#include "TextChange.h"
#include "kreach/Index/Index.h"

namespace kreach {

/// What the hunks say of one file of the tree.
struct UnfittedFile {
  /// Their old and their new lines.
  std::string Before, After;
  /// At their lines in the tree.
  std::vector<FunctionChange> Functions;
  /// The changed functions that the tree lacks.
  NameSet Lost;
  bool OutsideFunctions = false;
};

struct UnfittedChange {
  /// Both sides of each are the tree's text.
  std::vector<FileVersions> Files;
  std::map<std::string, UnfittedFile> ByPath;
  /// False if the tree has none of the patch's code.
  bool IsRelated = false;
};

/// Follows a function that is in another file here, if that is built.
UnfittedChange placeByName(const Index &Kernel, std::span<const FileDiff> Diffs,
                           const TriageRules &Rules);

} // namespace kreach
