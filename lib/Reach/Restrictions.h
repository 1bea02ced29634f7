// What a machine's policy, or a measure that is being tried, changes in the
// route graph.
#pragma once

#include "Routes.h"
#include "kreach/Policy/Policy.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {

struct Restrictions {
  /// Into Reasons; 0 if there is none.
  using Reason = uint32_t;

  /// What a gate asks on this machine.
  struct Ruling {
    Needs Asks;
    bool Closes = false;
    Reason Why = 0;
  };

  /// All of a policy but its seccomp filters.
  static Restrictions ofMachine(const Routes &Map, const Graph &Calls,
                                const Policy &Rules);
  static Restrictions ofFilters(const Routes &Map, const Graph &Calls,
                                const Policy &Rules, const SeccompHost &Host);

  Reason addReason(std::string Text) {
    Reasons.push_back(std::move(Text));
    return Reasons.size() - 1;
  }
  /// No path enters the function.
  void remove(const Routes &Map, const Graph &Calls, FunctionId Id, Reason Why);

  /// Why a path that has come as far as \p Label cannot take an edge, gates
  /// aside.
  Reason refusal(const Routes &Map, const RouteLabel &Label,
                 uint32_t Edge) const;
  /// Whether a path that was found must not take its last step, gates aside.
  bool forbids(const Routes &Map, const RouteLabel &Label) const;
  bool empty() const { return Reasons.size() == 1; }

  /// Each is a clause, such as "a.conf:3 sets kernel.x to 0".
  std::vector<std::string> Reasons = {""};
  llvm::DenseMap<GateId, Ruling> Gates;
  /// By context, or empty.
  std::vector<Reason> Absent;
  /// Nothing provides the first, and hardware does not provide the second.
  llvm::DenseMap<PrerequisiteId, Reason> Withheld, NotGiven;
  /// These are provided whatever the code does.
  std::vector<PrerequisiteId> Invited;
  /// It may make some path easier.
  bool Opens = false;

  /// It binds only the caller, so others can still set things up.
  bool IsFilter = false;
  llvm::DenseMap<uint32_t, Reason> ClosedEntries;
  /// By edge and syscall, and the syscalls that appear there.
  llvm::DenseMap<std::pair<uint32_t, Symbol>, Reason> RefusedArguments;
  llvm::DenseSet<Symbol> Screened;
  /// The contexts on the way to a refused argument, or to where a process makes
  /// an object. There, one syscall's paths must not displace another's.
  llvm::SetVector<ContextId> Approach;
};

/// The latest of Map.Limits that rules on a gate, or null.
const Restrictions *rulerOf(const Routes &Map, GateId Id);

/// What a gate that stands for no prerequisite asks on this machine.
inline Restrictions::Ruling rulingOn(const Routes &Map, GateId Id) {
  const Restrictions *Ruler = rulerOf(Map, Id);
  return Ruler ? Ruler->Gates.lookup(Id)
               : Restrictions::Ruling{Map.Gates[Id].Asks};
}
inline Needs asksOf(const Routes &Map, GateId Id) {
  return rulingOn(Map, Id).Asks;
}

inline bool takesUserNamespace(Needs Asks) {
  return Asks.Privilege == Level::UserNamespace ||
         Asks.Setup == Level::UserNamespace;
}

/// For where a user namespace's capability is not to be had, or of no use.
inline Needs withoutUserNamespaces(Needs Asks) {
  for (Level *Asked : {&Asks.Privilege, &Asks.Setup})
    if (*Asked == Level::UserNamespace)
      *Asked = Level::Root;
  return Asks;
}

/// What it comes to on this machine, which may have no user namespaces.
inline Needs onMachine(const Routes &Map, Needs Asks) {
  return takesUserNamespace(Asks) &&
                 Map.Providers[Map.userNamespace()].Asks.highest() ==
                     Level::Root
             ? withoutUserNamespaces(Asks)
             : Asks;
}

} // namespace kreach
