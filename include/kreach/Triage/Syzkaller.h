// The part of a syzkaller manager's config that aims it at some code.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Support/JsonFwd.h"
#include <set>

namespace kreach {

struct FuzzTarget {
  /// Each is expected to have an address in the image.
  std::set<std::string> Symbols;
  /// C files.
  std::set<std::string> Files;
  /// Where the paths to the code start.
  std::set<std::string> Syscalls;
  std::set<Actor> Actors;
  /// Some of the code has no path, so any syscall may be needed.
  bool LacksPath = false;

  void addFile(const Graph &Calls, std::string_view File);
  void addWay(const Graph &Calls, const Path &Route);
};

FuzzTarget fuzzTargetOf(const Index &Kernel,
                        std::span<const FunctionId> Functions);

/// Has `experimental.focus_areas` and `enable_syscalls`. Either is left out if
/// it would be a guess, and a note on stderr then says so.
Json syzkallerConfig(const FuzzTarget &Target);

} // namespace kreach
