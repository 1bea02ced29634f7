// The answers that the commands, the prompts and the MCP server share.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Index/Scope.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach {

struct ReachAnswer : PathAnswer {
  FunctionRef Subject;
  ConfigCondition Config;
  /// Why there is no path, where that is known.
  std::string Remark;
  /// Only some of the paths were asked for.
  bool IsSteered = false;
};

/// A Course as a user names it.
struct CourseNames {
  /// From may also be a function.
  std::string As, From;
  std::vector<std::string> Via, Avoid;

  /// Throws InputError for a name that this build does not have.
  Course in(const Index &Kernel) const;
};

/// The Target and Line of \p Query are taken from \p Subject.
ReachAnswer answerReach(const Index &Kernel, const FunctionRef &Subject,
                        PathQuery Query);

/// "kreach.reach/1".
Json reachJson(const Index &Kernel, const ReachAnswer &Answer);
/// \p Fold leaves out the steps between a syscall and its entry point.
std::string reachText(const Index &Kernel, const ReachAnswer &Answer,
                      bool Fold = false);
std::string reachDot(const Index &Kernel, const ReachAnswer &Answer);
/// One path with its gates, as in reachText.
std::string pathText(const Index &Kernel, const Path &Route, bool Fold = false);

/// One of the `paths` of "kreach.reach/1".
Json pathJson(const Index &Kernel, const Path &Route);
/// The first line of pathText, with no indent or newline.
std::string pathHeading(const Index &Kernel, const Path &Route);
/// "ioctl TUNSETIFF (/dev/net/tun)".
std::string entryText(const Index &Kernel, EntryId Id);
/// "any user", "the network" and so on.
std::string_view attackerText(Attacker One);

/// Each part that is set must fit.
struct EntryFilter {
  std::string Kind;
  /// A glob, or a part, of the name, the detail or the handler, in any case.
  std::string Name;
  /// The most that a process may need.
  std::optional<Level> Privilege;
  std::optional<Actor> Who;
  PathScope In;
};

/// Those of \p Among that some path passes and that fit, sorted.
std::vector<Entry> listEntries(const Graph &Calls, Table<Entry> Among,
                               const EntryFilter &Wanted = {});
Json entryJson(const Graph &Calls, const Entry &Way);
/// "kreach.entries/1".
Json entriesJson(const Graph &Calls, std::span<const Entry> Found);
/// A line each.
std::string entriesText(const Graph &Calls, std::span<const Entry> Found);

/// The first two directories of a file, such as "drivers/net".
std::string_view subsystemOf(std::string_view File);

/// "local (userns), network", or the status if it is not reachable.
std::string accessText(const Access &Way);

/// `name`, `file`, `line`, `end_line`, `status`, `privilege`, `setup`, `needs`,
/// `floor`, `confidence`, `actors`, `module` and `syscall`.
Json functionJson(const Graph &Calls, FunctionId Id, const Access &Summary);

} // namespace kreach
