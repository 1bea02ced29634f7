// The words of reachability: who gets where, by which entry, past which gates.
#pragma once

#include "kreach/Graph/Graph.h"
#include "kreach/Model/Rule.h"

namespace kreach {

/// Those who supply input.
constexpr Actor InputActors[] = {Actor::Local, Actor::Network,
                                 Actor::Peripheral, Actor::Image, Actor::Guest};

/// An actor's place in a set of them. A stored one may be damaged.
constexpr uint8_t bitOf(Actor Who) { return 1U << unsigned(Who) % 8; }

enum class Status : uint8_t { NoPathFound, Reachable, BootOnly, NotBuilt };

std::string_view nameOf(Level Value);
std::string_view nameOf(Actor Value);
std::string_view nameOf(Status Value);
std::optional<Level> parseLevel(std::string_view Name);
std::optional<Actor> parseActor(std::string_view Name);

/// A kind of attacker, as --as names one.
struct Attacker {
  Actor Who = Actor::Local;
  /// The most that a local one has, as privilege and as setup.
  Level Has = Level::Root;

  /// "user", "userns", "root", "network", "peripheral", "image" and "guest".
  static std::vector<std::string> names();
  static std::optional<Attacker> named(std::string_view Name);
};

using EntryId = uint32_t;

/// One way in, such as one ioctl command of one driver.
struct Entry {
  /// "syscall", "ioctl", "netlink", "packet", ...
  Symbol Kind = 0;
  /// As userspace spells it.
  Symbol Name = 0;
  /// What narrows it: a device, a family, a prctl option, who can send it.
  Symbol Detail = 0;
  /// The handler.
  FunctionId Handler = None;
  Actor Who = Actor::Local;
  /// On a path the entry of the highest rank is the one to name.
  uint8_t Rank = 0;
  /// False if no path passes through it.
  bool Reached = false;
  Level Privilege = Level::User;
  /// The same, past the checks at the top of the handler.
  Level Inside = Level::User;
  /// As in an Access.
  Level Needs = Level::User;
  /// 0 if a credible path passes through it.
  uint8_t Doubts = 0;
  uint8_t Unused = 0;
};

/// A check or a condition on a path.
struct PathGate {
  /// "capability", "file_mode", "sysctl", "module_param", "hardware", "setup",
  /// "note" (distributions differ), or "unknown" (a guard not understood).
  std::string Kind, Detail, File;
  uint32_t Line = 0;
  /// What it asks of the caller, and of whoever came before.
  Level Privilege = Level::User, Setup = Level::User;
};

/// The answer for one function, in brief.
struct Access {
  Status State = Status::NoPathFound;
  /// These and Actors come from the credible paths, or from the least doubtful
  /// if there is none. Privilege is the least over local paths, and Setup the
  /// least among those. Without a local path, Setup is the least over the
  /// others.
  Level Privilege = Level::User, Setup = Level::User;
  /// What a lone local attacker needs: the least, over local paths, of the
  /// higher of privilege and setup.
  Level Needs = Level::User;
  /// The least privilege over all local paths, however doubtful, if HasFloor.
  Level Floor = Level::User;
  bool HasFloor = false;
  /// There are paths, and none is credible.
  bool IsDoubtful = false;
  /// A bit for each Actor, and the same with those of doubtful paths.
  uint8_t Actors = 0, PossibleActors = 0;
  /// The best path is that of loading a module.
  bool IsLoading = false;
  uint8_t Unused[2] = {};
  /// Of the best path.
  EntryId Through = None;
  /// Of the best local path; empty if it starts elsewhere.
  Symbol Syscall = 0;
  /// Of the best path: calls since the entry, and detours through shared
  /// machinery such as reclaim.
  uint16_t Depth = 0, Detours = 0;

  bool has(Actor Who) const { return Actors >> unsigned(Who) & 1; }
  /// Whether a credible path serves that attacker.
  bool isOpenTo(Attacker One) const {
    return !IsDoubtful && has(One.Who) &&
           (One.Who != Actor::Local || Needs <= One.Has);
  }
  bool mayHave(Actor Who) const { return PossibleActors >> unsigned(Who) & 1; }
};

struct PathStep {
  FunctionId In = None;
  /// The line that leads on; in the last step, the function's own.
  uint32_t Line = 0;
  /// How this function was reached: "entry", "direct", "indirect", "callback"
  /// (handed to a helper that calls it) or "deferred".
  std::string_view Edge;
  /// Where its address was stored, unless the call was direct.
  InstallId Installed = None;
};

/// A step that may not happen.
struct Doubt {
  /// The function that the step leads to.
  FunctionId In = None;
  std::string Reason;
};

struct Path {
  EntryId Through = None;
  Symbol Syscall = 0;
  Actor Who = Actor::Local;
  Level Privilege = Level::User, Setup = Level::User;
  unsigned Detours = 0;
  std::vector<PathStep> Steps;
  std::vector<PathGate> Gates;
  /// Empty if the path is credible.
  std::vector<Doubt> Doubts;
  /// The step at which the entry point is entered.
  unsigned EntryStep = 0;
};

} // namespace kreach
