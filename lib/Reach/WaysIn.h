// Paths to a function by other entries than the best, found by walking back
// from it.
#pragma once

#include "Routes.h"
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {

/// The goals, and about \p Most of the nearest contexts that lead to them over
/// the edges which \p Counts.
llvm::SetVector<ContextId>
contextsBefore(const Routes &Map, llvm::ArrayRef<ContextId> Goals, size_t Most,
               llvm::function_ref<bool(const RouteEdge &)> Counts);

struct WalkLimits {
  size_t Edges = SIZE_MAX, Entries = SIZE_MAX;
  bool TakesDoubts = true;
};

/// Calls \p Visit with a label of the map, or None, and the steps that lead on
/// from it over an entry to one of \p Targets. The nearest entries come first.
void forEachWayIn(
    const Routes &Map, llvm::ArrayRef<ContextId> Targets, WalkLimits Limits,
    llvm::function_ref<void(uint32_t Before, llvm::ArrayRef<RouteLabel> Rest)>
        Visit);

} // namespace kreach
