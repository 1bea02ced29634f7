// Trying a measure: what is left of an attack once it is taken.
#pragma once

#include "kreach/Policy/Policy.h"
#include "kreach/Reach/Access.h"

namespace kreach {

/// Something that a path rests on, and that an administrator can take away.
struct Lever {
  enum Kind : uint8_t { Sysctl, Module, Syscall, Node, Initcall, Code };
  Kind Is = Sysctl;
  /// Of the sysctl, the module, the syscall's argument, the device node or the
  /// init function.
  std::string Name;
  /// The value that closes a sysctl's gate, or that the argument has.
  uint64_t Value = 0;
  /// The bits of the argument that count; 0 if the whole syscall does.
  uint64_t Mask = 0;
  unsigned Position = 0;
  std::vector<std::string> Syscalls;
  /// Others that do the same job, with arguments that a filter cannot read.
  std::vector<std::string> StandIns;
  /// The function that a config may leave out.
  FunctionId In = None;
  /// For a module: modprobe ignores an `install` line for it.
  bool HasSoftDependency = false;

  bool operator==(const Lever &) const = default;
};

struct Attack {
  FunctionId Target = None;
  /// As in a PathQuery.
  uint32_t Line = 0;
  std::vector<Attacker> Attackers;
};

/// What is done against it.
struct Defence {
  Policy Rules;
  /// The functions that are no longer built.
  std::vector<FunctionId> Unbuilt;
};

struct Trial {
  /// An attacker's easiest credible path that takes no more privilege than the
  /// attacker has. Its setup may be higher.
  struct Way {
    Attacker Of;
    Path Route;
    std::vector<Lever> Levers;
  };

  /// One for each attacker that still has one.
  std::vector<Way> Past;
  /// The functions that only root's doing leads to now, or nothing. It is left
  /// empty if every attacker's path was untouched.
  std::vector<FunctionId> Lost;
  /// Paths that need root's setup were too many to search all. Those near the
  /// target and along the old paths were searched, and so was every other path.
  bool IsPartial = false;
};

} // namespace kreach
