// The graph that paths are searched in. Its nodes are contexts: a function with
// what is known of its arguments (a constant, an ioctl command, a callback, a
// kind of socket). So a context has only the calls that can run with those
// arguments, each with the gates that control it.
#pragma once

#include "kreach/Reach/Access.h"
#include <algorithm>
#include <array>

namespace kreach {

using ContextId = uint32_t;
using GateId = uint32_t;
/// 0 is the empty set.
using GateSetId = uint32_t;
/// What must exist before code can run: see Prerequisites. It is a GlobalId, or
/// the number of globals plus an InstallId, or one that was added after those.
using PrerequisiteId = uint32_t;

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
  NotInstalled,
  Strays,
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

/// The values of a setting for which each test of it is worked out. The last
/// stands for all larger ones.
constexpr std::array<int64_t, 7> SettingSamples = {-1, 0, 1,        2,
                                                   3,  4, INT32_MAX};

struct Gate {
  enum class Role : uint8_t {
    Plain,
    /// It is not understood, and only taken to be closed.
    Guess,
    /// It asks what it takes to provide Subject: as setup, or for a handle that
    /// the caller makes, as privilege.
    Prerequisite,
    Handle,
    /// The sysctl Name may keep its default, or must be changed.
    KeptSetting,
    ChangedSetting,
    /// A check that is skipped past the ChangedSetting gate Subject.
    Waivable,
    /// A request for the component Subject, by its own name or by one of the
    /// aliases in Name, which spaces part.
    Request,
    /// The mode of the device node Name.
    Node,
  };

  /// As in a PathGate.
  Symbol Kind = 0, Detail = 0, File = 0;
  uint32_t Line = 0;
  Needs Asks;
  Role Is = Role::Plain;
  /// For a setting: a bit for each of SettingSamples that passes, and whether
  /// the first and the last stand for all that lie beyond them.
  uint8_t Passes = 0;
  bool IsExact = false;
  Level ChangedBy = Level::Root;
  /// Once the setting is changed, its function refuses the caller.
  bool Refuses = false;
  uint8_t Unused = 0;
  Symbol Name = 0;
  uint32_t Subject = None;

  bool standsForPrerequisite() const {
    return Is == Role::Prerequisite || Is == Role::Handle;
  }
};

/// The gate that a path meets when it brings a user namespace's capability to a
/// physical device. Its place is filled in when it is shown.
constexpr GateId PhysicalGate = 0;
/// It stands for making a user namespace, which each gate of that level needs.
constexpr GateId UserNamespaceGate = 1;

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
    /// The caller made what it Requires, as with a socket, so what that took is
    /// privilege and not setup.
    NeedsHandle = 262144,
    /// An Entry edge to a function that starts a module, built in or not.
    Starts = 524288,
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
  /// The table or install that must have been provided.
  PrerequisiteId Requires = None;
  uint32_t Flags = 0;
  uint16_t Cost = 0;
  /// Whose table the callee is in, if the call chooses among tables.
  ComponentId Owner = Anyone;
  EdgeKind Kind = EdgeKind::Direct;
  DoubtId Doubt = NoDoubt;
  /// If not 0, the set of syscalls whose job it is to come this way.
  uint8_t SyscallGroup = 0;
  /// On an Entry edge, who starts there.
  Actor Who : 4 = Actor::Local;
  /// If it brings a device up or down, or recovers it, the least privilege
  /// whose doing that can be.
  Level DoingOf : 4 = Level::User;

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
  uint8_t Unused[7] = {};
  /// Lines is empty if all are live and ungated.
  Range Edges, Incoming, Lines, Provisions;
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

/// A line that provides something.
struct Provision {
  ContextId In = None;
  PrerequisiteId Provides = None;
  GateSetId Gates = 0;
  /// It outlasts the caller, as an inode's operations do.
  bool Lasts = true;
  /// If not 0, only a process makes it for itself, by a syscall of this group.
  uint8_t SyscallGroup = 0;
  uint16_t Unused = 0;
};

/// One prerequisite comes with another, as a module's dependencies do.
struct Bringing {
  PrerequisiteId By = None, Brought = None;

  auto operator<=>(const Bringing &) const = default;
};

struct LoadableModule {
  PrerequisiteId Loading = None;
  ComponentId Component = Anyone;
  bool HasSoftDependency = false;
  uint8_t Unused = 0;
};

/// What a seccomp filter can see of a syscall that is to take an edge.
struct ArgumentTest {
  /// Of Value, only the Known bits count.
  uint64_t Value = 0, Known = UINT64_MAX;
  uint32_t Edge = None, Position = 0;
  /// Without the label of an ABI.
  Symbol Syscall = 0;
  /// The value as the source spells it.
  Symbol Name = 0;
};

struct SyscallGroups {
  SyscallGroupSet Groups = 0;
  /// Those of the syscalls that it is a variant of, as pwrite64 is of write.
  SyscallGroupSet Borrowed = 0;
  Symbol Name = 0;
  /// No program can do without it.
  uint32_t IsEssential = 0;

  bool serves(uint8_t SyscallGroup) const {
    return (Groups | Borrowed) & groupBit(SyscallGroup);
  }
};

/// "socket" for "ia32:socket".
inline std::string_view withoutAbi(std::string_view Syscall) {
  return Syscall.substr(Syscall.find(':') + 1);
}

inline bool suppliesInput(Actor Who) {
  return Who != Actor::Kernel && Who != Actor::Boot;
}

} // namespace kreach
