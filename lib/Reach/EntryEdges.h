// The edges at which paths start.
#pragma once

#include "EdgeMaker.h"
#include "Roots.h"

namespace kreach {

/// What the other edges need to know of the entry points.
struct Entrances {
  llvm::DenseSet<FunctionId> Syscalls;
  /// By module: its init functions.
  llvm::DenseMap<ComponentId, std::vector<FunctionId>> ModuleStarts;
  /// For each function that reads input: that something runs it.
  llvm::DenseMap<FunctionId, PrerequisiteId> Running;
};

Entrances addEntryEdges(EdgeMaker &Make, std::vector<FunctionRoot> Roots);

} // namespace kreach
