// The functions of this build that one file's diff changes.
#pragma once

#include "kreach/Index/Queries.h"
#include "kreach/Patch/Patch.h"

namespace kreach {

struct ChangedCode {
  /// First variants, with repeats.
  std::vector<FunctionId> Functions;
  /// Set if every change is inside a function that an #if leaves out.
  std::optional<ConfigCondition> LeftOutBy;
};

/// A hunk that fits the tree is placed by its lines, and any other by the names
/// in it.
ChangedCode changedCodeOf(const Index &Kernel, const FileDiff &File);

} // namespace kreach
