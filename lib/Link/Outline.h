// A function's outline: the nodes that linking, the kernel's API and the search
// for paths read. That leaves out arithmetic, tests, and the stores and returns
// of numbers, which only Reach's evaluator and the data flow look at.
#pragma once

#include "kreach/Graph/Edit.h"
#include <llvm/ADT/STLFunctionalExtras.h>

namespace kreach {

/// Fills in the rest of \p Edited, whose Id and New are set, and adds its lines
/// to \p Lines. False if the two bodies are the same. Throws NeedsLink if their
/// outlines differ.
bool compareBodies(const Program &Linked, EditedCode &Edited,
                   llvm::function_ref<bool(Symbol)> IsWatched, LineMap &Lines);

} // namespace kreach
