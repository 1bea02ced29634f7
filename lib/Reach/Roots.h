// The functions that paths start at: syscalls, traps, interrupts and boot.
#pragma once

#include "RoutePool.h"

namespace kreach {

struct FunctionRoot {
  FunctionId Function;
  /// An Entry edge, without its To.
  RouteEdge Edge;
  bool IsSyscall = false;
  /// module_init or its kin names it.
  bool StartsModule = false;
};

std::vector<FunctionRoot> findFunctionRoots(RoutePool &Pool,
                                            const fs::path &SourceRoot,
                                            std::string_view Arch);

} // namespace kreach
