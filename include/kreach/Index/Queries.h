// The answers that the commands, the prompts and the MCP server share.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/JsonFwd.h"

namespace kreach {

struct ReachAnswer : PathAnswer {
  FunctionRef Subject;
  ConfigCondition Config;
  /// Why there is no path, where that is known.
  std::string Remark;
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

/// The entries that some path passes, sorted; all kinds if \p Kind is empty.
std::vector<EntryId> listEntries(const Index &Kernel, std::string_view Kind);
Json entryJson(const Index &Kernel, EntryId Id);

/// "local (userns), network", or the status if it is not reachable.
std::string accessText(const Access &Way);

/// `name`, `file`, `line`, `end_line`, `status`, `privilege`, `setup`, `needs`,
/// `floor`, `confidence`, `actors`, `module` and `syscall`.
Json functionJson(const Index &Kernel, FunctionId Id);

} // namespace kreach
