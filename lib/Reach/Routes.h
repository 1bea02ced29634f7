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

/// A driver, a filesystem, a protocol or a part of the core: see Components.
using ComponentId = uint16_t;
/// As a function's component, it marks a header's inline. As a path's owner, it
/// means that the path has not yet chosen an object.
constexpr ComponentId Anyone = 0;
/// The owner of a path that has been in shared code for too long to say whose
/// it is.
constexpr ComponentId Stranger = 1;

/// Why a step is doubtful. From FirstStated on, these index Routes::Reasons.
enum DoubtId : uint8_t {
  NoDoubt,
  OtherOwner,
  OtherSyscall,
  DeviceDecides,
  LoaderRuns,
  NotCallersDoing,
  OnlyAsks,
  DeepInDriver,
  Wanders,
  FirstStated
};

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
  enum Flag : uint32_t {
    /// Only a process gets here: this is where its request is dispatched.
    LocalOnly = 1,
    /// The kernel passes these gates by itself while it boots.
    SparesKernel = 2,
    Detour = 4,
    /// The handler's own file replaces any that the path named so far.
    NamesFile = 8,
    /// This bit and the three above it: see leavingFlag.
    LeavesInputRange = 16,
    /// Any owner's code may go on into any other's here.
    Boundary = 256,
    /// To the code that a device's interrupt runs.
    Completes = 512,
    /// To the init function of a module that is loaded.
    Loads = 1024,
    /// Through was found by the shape of a table or a switch.
    InferredEntry = 2048,
    /// A class calls one of its drivers: the caller's component has no table of
    /// this type itself.
    ToDriver = 4096,
    /// To a callback that was put in one object, by that object's owner.
    PerObject = 8192,
    /// The object from here on may be another than the caller chose.
    OtherObject = 16384,
    /// To what reads a file in sysfs, procfs or their like.
    Query = 32768,
    /// To what sends a packet or a block.
    CarriesData = 65536,
    /// To what powers a device up or down as it is used.
    Wakes = 131072,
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
  uint32_t Flags = 0;
  uint16_t Cost = 0;
  /// Whose table the callee is in, if the call chooses among tables.
  ComponentId Owner = Anyone;
  EdgeKind Kind = EdgeKind::Direct;
  DoubtId Doubt = NoDoubt;
  Needs Asks;
  /// The setup that it asks if the kernel comes this way by itself.
  Level KernelAsks = Level::User;
  /// If not 0, the set of syscalls whose job it is to come this way.
  uint8_t SyscallGroup = 0;
  /// On an Entry edge, who starts there.
  Actor Who = Actor::Local;
  /// If it brings a device up or down, or recovers it, the least privilege
  /// whose doing that can be.
  Level DoingOf = Level::User;

  bool has(Flag Which) const { return Flags & Which; }
  void set(Flag Which, bool IsSo) { Flags |= IsSo ? Which : 0U; }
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
  /// A service that works on its own state, whatever input led to the call:
  /// a bit for each Actor whose path ends here.
  uint8_t EndsInput = 0;
  ComponentId Component = Anyone;
  /// How many calls away a step is that depends on the path's owner.
  uint8_t ToDispatch = UINT8_MAX;
  /// A Level, or NoFloor.
  uint8_t Floor = NoFloor;
  uint8_t Unused[6] = {};
  /// Lines is empty if all are live and ungated.
  Range Edges, Incoming, Lines, Labels;

  static constexpr uint8_t NoFloor = 3;
};

struct Component {
  Symbol Name = 0;
  /// So much uses it that its tables belong to everyone, and it owns no path.
  bool IsCore = false;
  /// Nothing calls it by name, so its code runs only on its own objects.
  bool IsLeaf = false;
  /// It drives hardware, which belongs to the initial namespaces.
  bool IsPhysical = false;
  /// Many others are built on it.
  bool IsClass = false;
};

/// One of the best ways to a context. No other is cheaper and asks no more.
struct RouteLabel {
  SyscallGroupSet Groups = 0;
  uint32_t Parent = None, Edge = None;
  EntryId Through = None;
  Symbol Syscall = 0;
  uint16_t Cost = 0;
  /// Whose object the path has in hand.
  ComponentId Owner = Anyone;
  /// The cost just after the last dispatcher.
  uint8_t Settled = 0;
  uint8_t Depth = 0;
  uint8_t Rank : 3 = 0, Beaten : 1 = 0;
  /// Through is an InferredEntry.
  uint8_t Inferred : 1 = 0;
  /// It runs for a device's interrupt, or in a module's init function.
  uint8_t Completing : 1 = 0, Loading : 1 = 0;
  /// A user only asks for some state, or wakes a device in order to.
  uint8_t Querying : 1 = 0;
  bool Waking = false;
  /// See MostTurns.
  uint8_t Turns = 0;
  /// How many of a user's calls were in drivers, or served a question.
  uint8_t InDriver = 0;
  /// Calls since it left its owner's code.
  uint8_t Away = 0;
  /// How many of its steps are doubtful, up to MostDoubts, and why the last is.
  uint8_t Doubts = 0;
  DoubtId Why = NoDoubt;
  Needs Asks;
  Actor Who = Actor::Local;

  static constexpr uint8_t MostDoubts = 2;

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
  Rows<Component> Components;
  /// A square of bits: whether one component calls another by name.
  Rows<uint64_t> Uses;
  Rows<Symbol> Reasons;
  Rows<RouteLabel> Labels;
  /// Each context's labels that were not beaten.
  Rows<uint32_t> LabelIds;

  size_t usesBit(ComponentId User, ComponentId Used) const {
    return User * size_t(Components.size()) + Used;
  }
  bool uses(ComponentId User, ComponentId Used) const {
    return Uses[usesBit(User, Used) / 64] >> usesBit(User, Used) % 64 & 1;
  }
};

/// The gate that a path meets when it brings a user namespace's capability to a
/// physical device. Its place is filled in when it is shown.
constexpr GateId PhysicalGate = 0;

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
  Visit("route.components", Set.Components...);
  Visit("route.uses", Set.Uses...);
  Visit("route.reasons", Set.Reasons...);
  Visit("route.labels", Set.Labels...);
  Visit("route.label_ids", Set.LabelIds...);
}

inline SyscallGroups groupsOf(const Routes &Map, Symbol Syscall) {
  const SyscallGroups *Found =
      std::ranges::lower_bound(Map.Syscalls, Syscall, {}, &SyscallGroups::Name);
  return Found != Map.Syscalls.end() && Found->Name == Syscall
             ? *Found
             : SyscallGroups();
}

inline bool suppliesInput(Actor Who) {
  return Who != Actor::Kernel && Who != Actor::Boot;
}

inline Routes viewOf(const RouteDraft &Draft) {
  Routes View;
  forEachRouteTable([](const char *, auto &To, const auto &From) { To = From; },
                    View, Draft);
  return View;
}

} // namespace kreach
