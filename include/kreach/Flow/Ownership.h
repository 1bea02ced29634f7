// Which calls free an object, drop a reference to it, take one or keep it.
#pragma once

#include "kreach/Flow/AccessPath.h"
#include "kreach/Flow/KernelApi.h"

namespace kreach::flow {

class ProgramFlow;

struct Release {
  Drop How = Drop::No;
  bool Delayed = false;
  NodeId Call = None;
  /// The pointer.
  NodeId Object = None;

  explicit operator bool() const { return How != Drop::No; }
};

/// Any node may be asked about.
Release releaseAt(const ProgramFlow &Flow, const Body &Code, const Node &At);
/// The pointer that a call takes a reference to, or None.
NodeId referencedAt(const ProgramFlow &Flow, const Body &Code, const Node &At);
/// True if the function takes a reference to \p Object anywhere.
bool references(const ProgramFlow &Flow, const Body &Code, AccessPath Object);

/// True if \p At stores or returns the pointer in the local, or gives it to a
/// function that may keep or release it.
bool escapesAt(const ProgramFlow &Flow, const Body &Code, const Node &At,
               uint32_t Local);

/// True if \p At gives the pointer in the local to a function that may release
/// it, or that is not known.
bool mayRelease(const ProgramFlow &Flow, const Body &Code, const Node &At,
                uint32_t Local);

/// True if \p Value is what an allocator, or a wrapper of one, has just given.
bool isFresh(const ProgramFlow &Flow, const Body &Code, NodeId Value);

/// True for the put in `if (del_timer(&p->timer)) put(p)`, which drops the
/// timer's reference and not the caller's.
bool dropsTimersReference(const ProgramFlow &Flow, const Body &Code,
                          const Release &Gone);

} // namespace kreach::flow
