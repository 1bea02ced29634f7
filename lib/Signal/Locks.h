// The locks that are held at each node, on every path to it.
//
// A lock is named by its field or variable, so two objects' locks are one. A
// function starts with the locks that all its callers hold, boot code aside.
#pragma once

#include "Analysis.h"
#include <map>

namespace kreach::detect {

/// A set of locks; 0 is the empty one.
using LockSetId = uint32_t;

/// The kernel model's name for an RCU read-side section.
constexpr std::string_view RcuLock = "rcu";

class Locks {
public:
  explicit Locks(const Analysis &Whole);

  /// Just before the node runs.
  LockSetId heldAt(FunctionId In, NodeId At);
  /// Those of them that the function took itself.
  LockSetId takenAt(FunctionId In, NodeId At) const {
    return spanAt(In, At).Taken;
  }
  /// The same, just after a call.
  LockSetId takenAfter(FunctionId In, NodeId Call);
  bool changesLocks(FunctionId In) const { return !Spans[In].empty(); }
  /// False if callers that this index lacks may hold more.
  bool knowsCallers(FunctionId In) const { return Called[In]; }

  /// Sorted.
  const std::vector<Symbol> &members(LockSetId Set) const { return *Sets[Set]; }
  bool contains(LockSetId Set, Symbol Lock) const;
  /// "rcu, sock.sk_lock".
  Symbol nameOf(LockSetId Set);

private:
  /// The state from a node until the next span.
  struct Span {
    NodeId From = 0;
    LockSetId Taken = 0;
    /// The callers' locks that the function has let go.
    LockSetId Dropped = 0;
  };
  struct Effect {
    LockSetId Acquires = 0, Releases = 0;
  };

  LockSetId intern(std::vector<Symbol> Members);
  LockSetId unite(LockSetId Left, LockSetId Right);
  LockSetId intersect(LockSetId Left, LockSetId Right);
  LockSetId subtract(LockSetId Left, LockSetId Right);

  Symbol lockNamedBy(const Body &Code, NodeId Id) const;
  Effect effectOf(const Body &Code, const Node &Call);
  Span spanAt(FunctionId In, NodeId At) const;
  void analyse(FunctionId Id);
  void summarise(FunctionId Id, Span AtExit, Effect Anywhere);
  void findEntryLocks();

  const Analysis &Whole;
  std::map<std::vector<Symbol>, LockSetId> Known;
  std::vector<const std::vector<Symbol> *> Sets;
  std::vector<Symbol> Names;
  // By function.
  std::vector<std::vector<Span>> Spans;
  std::vector<Effect> Effects;
  std::vector<LockSetId> AtEntry;
  std::vector<bool> Called;
};

} // namespace kreach::detect
