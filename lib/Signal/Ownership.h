// Which calls free an object, drop a reference to it or take one: those in the
// kernel model, and the functions that pass a parameter to one on every path.
#pragma once

#include "Analysis.h"

namespace kreach::detect {

struct Release {
  Drop How = Drop::No;
  bool Delayed = false;
  NodeId Call = None;
  /// The pointer.
  NodeId Object = None;

  explicit operator bool() const { return How != Drop::No; }
};

class Ownership {
public:
  explicit Ownership(const Analysis &Whole);

  /// Any node may be asked about.
  Release releaseAt(const Body &Code, const Node &At) const;
  /// The pointer that a call takes a reference to, or None.
  NodeId heldAt(const Body &Code, const Node &At) const;
  const std::vector<Release> &releasesIn(FunctionId Id) const {
    return Releases[Id];
  }
  /// True if the function takes a reference to \p Object anywhere.
  bool holds(const Body &Code, Key Object) const;

private:
  struct Summary {
    Drop Drops = Drop::No;
    bool Delayed = false;
    Position Dropped = -1, Held = -1;
  };

  void summarise(FunctionId Id);
  bool alwaysReleases(const Body &Code, uint32_t Parameter) const;

  const Analysis &Whole;
  std::vector<Summary> Summaries;
  std::vector<std::vector<Release>> Releases;
};

/// True if \p Value is what an allocator, or a wrapper named like one, gave.
bool isFresh(const Analysis &Whole, const Body &Code, NodeId Value);

/// True for the put in `if (del_timer(&p->timer)) put(p)`, which drops the
/// timer's reference and not the caller's.
bool dropsTimersReference(const Analysis &Whole, const Body &Code,
                          const Release &Gone);

/// "frees", "drops a reference to", "hands off".
std::string_view verbFor(Drop How);

/// True if \p At gives \p Object, or a place that it is reached through,
/// another value, or lets a callee do so.
bool redefines(const Body &Code, const Node &At, NodeId Object);

} // namespace kreach::detect
