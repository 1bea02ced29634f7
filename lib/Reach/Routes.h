// The graph that paths are searched in. Its nodes are contexts: a function with
// what is known of its arguments (a constant, an ioctl command, a callback, a
// kind of socket). So a context has only the calls that can run with those
// arguments, each with the gates that control it.
#pragma once

#include "kreach/Reach/Access.h"
#include <algorithm>

namespace kreach {

using ContextId = uint32_t;
using GateId = uint32_t;
/// 0 is the empty set.
using GateSetId = uint32_t;

/// What a path asks of the caller and of whoever came before.
struct Needs {
  Level Privilege = Level::User, Setup = Level::User;

  Level highest() const { return std::max(Privilege, Setup); }
  Needs operator|(Needs Other) const {
    return {std::max(Privilege, Other.Privilege), std::max(Setup, Other.Setup)};
  }
  bool atMost(Needs Other) const {
    return Privilege <= Other.Privilege && Setup <= Other.Setup;
  }
  bool operator==(const Needs &) const = default;
};

/// An edge of this cost is a detour. So is a path that wanders as far.
constexpr uint32_t DetourCost = 100;

/// Entries of this rank are single commands. Only a subcommand, of the next
/// rank, is more specific.
constexpr uint8_t CommandRank = 3;

enum class EdgeKind : uint8_t {
  Entry,
  Direct,
  Indirect,
  Callback,
  Deferred,
  /// To the same function, knowing which command it was given.
  Command,
};

struct RouteEdge {
  enum Flag : uint8_t {
    /// Only a process gets here: this is where its request is dispatched.
    LocalOnly = 1,
    /// The kernel passes these gates by itself while it boots.
    SparesKernel = 2,
    Detour = 4,
    /// The handler's own file replaces any that the path named so far.
    NamesFile = 8,
    /// This bit and the three above it: see leavingFlag.
    LeavesInputRange = 16,
  };

  /// Marks an edge that a packet, a device, an image or a guest is not expected
  /// to travel.
  static uint8_t leavingFlag(Actor Who) {
    return LeavesInputRange << (unsigned(Who) - 1);
  }

  /// From is None on an Entry edge.
  ContextId From = None, To = None;
  /// In the function of From. On an Entry edge, the syscall's name, or 0.
  uint32_t Line = 0;
  InstallId Installed = None;
  GateSetId Gates = 0;
  EntryId Through = None;
  uint16_t Cost = 0;
  EdgeKind Kind = EdgeKind::Direct;
  uint8_t Flags = 0;
  Needs Asks;
  /// If not 0, the set of syscalls whose job it is to come this way.
  uint8_t SyscallGroup = 0;
  /// On an Entry edge, who starts there.
  Actor Who = Actor::Local;

  bool has(Flag Which) const { return Flags & Which; }
};

/// Bit N - 1 stands for group N.
using SyscallGroupSet = uint64_t;

inline SyscallGroupSet groupBit(uint8_t SyscallGroup) {
  return SyscallGroup ? SyscallGroupSet(1) << (SyscallGroup - 1) % 64 : 0;
}

/// The gates that guard some lines; None if they are dead in this context.
struct LineGates {
  uint32_t Line = 0, EndLine = 0;
  GateSetId Gates = 0;
};

struct Context {
  /// The groups that have a dispatcher close ahead.
  SyscallGroupSet Groups = 0;
  FunctionId Function = None;
  /// In code that is freed after boot.
  bool IsInit = false;
  /// A service that works on its own state, whatever input led to the call.
  bool EndsInput = false;
  uint16_t Unused = 0;
  /// Lines is empty if all are live and ungated.
  Range Edges, Incoming, Lines, Labels;
};

/// One of the best ways to a context. No other is cheaper and asks no more.
struct RouteLabel {
  SyscallGroupSet Groups = 0;
  uint32_t Parent = None, Edge = None;
  EntryId Through = None;
  Symbol Syscall = 0;
  uint16_t Cost = 0;
  /// The cost just after the last dispatcher.
  uint8_t Settled = 0;
  uint8_t Depth = 0, Rank : 7 = 0, Beaten : 1 = 0;
  Needs Asks;
  Actor Who = Actor::Local;

  unsigned detours() const { return Cost / DetourCost; }
};

struct SyscallGroups {
  SyscallGroupSet Groups = 0;
  /// Those of the syscalls that it is a variant of, as pwrite64 is of write.
  SyscallGroupSet Borrowed = 0;
  uint64_t Name = 0;
};

template <template <typename> class Rows> struct RouteTables {
  Rows<Context> Contexts;
  /// The Entry edges first, then the rest by From.
  Rows<RouteEdge> Edges;
  Rows<uint32_t> Incoming;
  Rows<LineGates> Lines;
  /// By FunctionId, into ContextIds.
  Rows<Range> ContextsOf;
  Rows<ContextId> ContextIds;
  Rows<Entry> Entries;
  Rows<Gate> Gates;
  Rows<Range> GateSets;
  Rows<GateId> GateIds;
  Rows<SyscallGroups> Syscalls;
  Rows<RouteLabel> Labels;
  /// Each context's labels that were not beaten.
  Rows<uint32_t> LabelIds;
};

using RouteDraft = RouteTables<Vector>;
using Routes = RouteTables<Table>;

template <typename Visitor, typename... Sets>
void forEachRouteTable(Visitor Visit, Sets &...Set) {
  Visit("route.contexts", Set.Contexts...);
  Visit("route.edges", Set.Edges...);
  Visit("route.incoming", Set.Incoming...);
  Visit("route.lines", Set.Lines...);
  Visit("route.contexts_of", Set.ContextsOf...);
  Visit("route.context_ids", Set.ContextIds...);
  Visit("entries", Set.Entries...);
  Visit("route.gates", Set.Gates...);
  Visit("route.gate_sets", Set.GateSets...);
  Visit("route.gate_ids", Set.GateIds...);
  Visit("route.syscalls", Set.Syscalls...);
  Visit("route.labels", Set.Labels...);
  Visit("route.label_ids", Set.LabelIds...);
}

inline Routes viewOf(const RouteDraft &Draft) {
  Routes View;
  forEachRouteTable([](const char *, auto &To, const auto &From) { To = From; },
                    View, Draft);
  return View;
}

} // namespace kreach
