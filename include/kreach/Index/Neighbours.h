// The answers of `callers` and `callees`: a tree of calls, with their locks.
#pragma once

#include "kreach/Flow/Locks.h"
#include "kreach/Index/Index.h"
#include "kreach/Support/JsonFwd.h"
#include "kreach/Support/Styled.h"

namespace kreach {

enum class Direction : uint8_t { Callers, Callees };

constexpr unsigned DeepestCallTree = 16;

/// A lock that most calls of a function hold, and one call does not.
struct MissingLock {
  Symbol Lock = 0;
  /// How many of the function's calls hold it, and of how many.
  unsigned Holding = 0, Calls = 0;
  /// The same for the calls of the function that makes this one.
  unsigned HoldingAbove = 0, CallsAbove = 0;
};

/// One end of a call, seen from the other.
struct Neighbour {
  /// None for a callee that has no C definition here.
  FunctionId Other = None;
  SiteId Site = None;
  InstallId Installed = None;
  /// On every path to the call. Among callees, the locks of the calls above it
  /// in the tree count too. Deferred work runs with none.
  flow::LockSet Held;
  /// Only among callers.
  std::vector<MissingLock> Missing;
  /// The neighbours of Other.
  std::vector<Neighbour> Further;
  /// They are left out here, because the tree has them elsewhere.
  bool Repeats = false;
};

struct CallTree {
  FunctionId Root = None;
  Direction Way = Direction::Callers;
  std::vector<Neighbour> Nearest;
};

/// Throws InputError if the tree would be too large to read.
CallTree neighboursOf(const Index &Kernel, FunctionId Id, Direction Way,
                      unsigned Depth = 1);

/// "kreach.callers/1" or "kreach.callees/1".
Json neighboursJson(const Index &Kernel, const CallTree &Tree);
/// A \p Width of 0 is no limit.
Styled neighboursText(const Index &Kernel, const CallTree &Tree, size_t Width);
std::string neighboursDot(const Graph &Calls, const CallTree &Tree);

/// A line of source, on one line and of bounded length; empty if the file
/// cannot be shown.
std::string quotedLine(const Index &Kernel, std::string_view File,
                       uint32_t Line);

} // namespace kreach
