// The functions that paths start at: syscalls, traps, interrupts and boot.
#pragma once

#include "Workspace.h"

namespace kreach {

struct FunctionRoot {
  FunctionId Function;
  /// An Entry edge, without its To.
  RouteEdge Edge;
  bool IsSyscall = false;
};

std::vector<FunctionRoot> findFunctionRoots(Workspace &Work,
                                            const fs::path &SourceRoot,
                                            std::string_view Arch);

} // namespace kreach
