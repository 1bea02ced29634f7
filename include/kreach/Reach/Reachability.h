// Who can reach each function: worked out once, then read from the index.
#pragma once

#include "kreach/Reach/Access.h"

namespace kreach {

struct Attack;
struct Defence;
struct Policy;
struct SeccompHost;
struct Trial;

/// Which paths count. For a function, any variant will do.
struct Course {
  std::optional<Attacker> As;
  /// An entry name, an entry kind or a syscall.
  std::string From;
  /// They pass through each of the first in turn, and none of the second.
  std::vector<FunctionId> Via, Avoid;

  bool isSteered() const {
    return !From.empty() || !Via.empty() || !Avoid.empty();
  }
};

struct PathQuery {
  FunctionId Target = None;
  /// If set, only paths on which this line runs, with the gates that guard it.
  uint32_t Line = 0;
  Course Along;
  unsigned Count = 1;
};

struct PathAnswer {
  /// Within the query's limits, but for the floor.
  Access Summary;
  /// Best first, each by another entry. Those that give the summary's privilege
  /// and needs are among them, even if that makes more than were asked for.
  std::vector<Path> Paths;
  /// The checks at the top of the function that ask more than it takes to get
  /// in, and that guard all that it then does.
  std::vector<PathGate> InnerGates;
  /// At least this many more entries lead there.
  unsigned MoreEntries = 0;
  /// What the policy says against the best path of a default machine.
  std::vector<std::string> Objections;
};

struct ReachedFunction {
  /// Its first variant.
  FunctionId Id = None;
  Access Summary;
};

inline std::string_view firstAliasOf(std::string_view Aliases) {
  return Aliases.substr(0, Aliases.find(' '));
}

/// The ways in which a module gets loaded, besides root's own.
struct ModuleAccess {
  /// The easiest credible path to a line that asks for one of its names.
  struct Request {
    /// Those that fit, with spaces between; 0 for the module's own name.
    Symbol Alias = 0;
    Symbol File = 0;
    uint32_t Line = 0;
    EntryId Through = None;
    Symbol Syscall = 0;
    Actor Who = Actor::Local;
    Level Needs = Level::User;
    uint16_t Cost = 0;

    std::tuple<Level, Actor, uint16_t> order() const {
      return {Needs, Who, Cost};
    }
  };

  Symbol Name = 0;
  bool ByHardware = false, ByPolicy = false;
  /// Easiest first.
  std::vector<Request> Requests;
  /// The rows of the modules that depend on it.
  std::vector<uint32_t> NeededBy;
  /// Why nothing loads it on this machine, if that is so.
  std::string Blocked;
};

class Reachability {
public:
  explicit Reachability(const TableFile &File);

  /// The same kernel on a machine that has this policy.
  Reachability under(const Graph &Calls, const Policy &Rules,
                     const SeccompHost &Host) const;

  /// Variants of one function share their answer.
  const Access &operator[](FunctionId Id) const { return Accesses[Id]; }
  Table<Entry> entries() const { return Entries; }
  /// Whether a Course can be From there.
  bool hasEntryCalled(const Graph &Calls, std::string_view Name) const;

  PathAnswer findPaths(const Graph &Calls, const PathQuery &Query) const;
  /// The entries from which a credible path was found, each with the actor and
  /// the privilege of that path. The course must have no From and no Via.
  std::vector<Entry> findEntries(const Graph &Calls,
                                 const PathQuery &Query) const;
  /// Where paths lead from the end of a course, with no further doubt. It must
  /// have a From or a Via.
  std::vector<ReachedFunction> findReached(const Graph &Calls,
                                           const Course &Wanted) const;
  std::vector<ModuleAccess> modules() const;
  /// Any thread may call it.
  Trial attempt(const Graph &Calls, const Attack &Wanted,
                const Defence &Against, const SeccompHost &Host) const;

private:
  struct Storage;
  explicit Reachability(std::shared_ptr<Storage> Owned);

  std::shared_ptr<Storage> Owned;
  Table<Access> Accesses;
  Table<Entry> Entries;
};

} // namespace kreach
