// Where a search must look for paths that rest on root's setup, if only those
// to its goals are wanted. A new path leaves the old ones at a context that has
// lost nothing, and from there on passes only contexts that have.
#pragma once

#include "Fallout.h"
#include "Search.h"

namespace kreach {

struct Focus {
  std::vector<ContextId> Contexts;
  /// If not, these are only the nearest, and those of the old paths.
  bool IsWhole = true;
};

/// Sets the focus of \p Walk, once it has found all the easier paths. \p Before
/// is the survey that it repairs.
Focus setFocus(Search &Walk, const Routes &Before, Fallout &Harm,
               llvm::function_ref<bool(PrerequisiteId)> IsMissing);

} // namespace kreach
