#include "kreach/Flow/Budget.h"
#include "kreach/Flow/Notes.h"

namespace kreach::flow {
namespace {

const std::pair<std::string_view, std::string_view> &wordsFor(Budget Which) {
  static const std::vector<std::pair<std::string_view, std::string_view>> All{
      {"gate-passes", "its loops did not settle, so its gates are left out"},
      {"gates", "it has too many gates, so some are left out"},
      {"helper-depth",
       "its helpers nest too deeply, so a gate in one may be left out"},
      {"contexts", "it is called in too many ways to keep them all apart, so "
                   "a gate that depends on an argument is left out"},
      {"passes", "its loops did not settle, so a warning may be missing"},
      {"paths", "it has too many paths to follow, so a warning may be missing"},
      {"locks", "it holds too many locks at once, so one may be left out"},
      {"untrusted-places", "it has too many untrusted values to follow, so a "
                           "warning may be missing"}};
  return Table(All)[size_t(Which)];
}

} // namespace

void BudgetLog::note(FunctionId In, Budget Which) {
  Notes::noteExhausted({In, Which});
  std::lock_guard Lock(Guard);
  All.insert({In, Which});
}

std::string_view nameOf(Budget Which) { return wordsFor(Which).first; }
std::string_view explain(Budget Which) { return wordsFor(Which).second; }

} // namespace kreach::flow
