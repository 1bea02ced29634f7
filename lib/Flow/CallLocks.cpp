#include "kreach/Flow/ProgramFlow.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {
namespace {

/// The same call in the variant of its function that was analysed, or None.
NodeId analysedCall(const ProgramFlow &Flow, const CallSite &Site) {
  FunctionId In = Flow.firstVariant(Site.Caller);
  if (In == Site.Caller || Flow[In].LockStates.empty())
    return Site.At;
  for (const CallSite &Twin : Flow.Calls.sitesIn(In))
    if (Twin.Line == Site.Line && Twin.Through == Site.Through)
      return Twin.At;
  return None;
}

} // namespace

CallLocks::CallLocks(const TableFile &File)
    : Runs(File.get<Run>("locks.calls")),
      Sets(File.get<LockSet>("locks.sets")) {}

void CallLocks::save(const ProgramFlow &Flow, TableWriter &Out) {
  std::vector<Run> Runs;
  std::vector<LockSet> Sets;
  std::map<LockSet, uint32_t> Known;
  auto RowOf = [&](const LockSet &Locks) {
    auto [Row, IsNew] = Known.try_emplace(Locks, Sets.size());
    if (IsNew)
      Sets.push_back(Locks);
    return Row->second;
  };
  for (const CallSite &Site : Flow.Calls.Sites) {
    FunctionId In = Flow.firstVariant(Site.Caller);
    NodeId At = analysedCall(Flow, Site);
    LockSet Held = At == None ? LockSet() : Flow.heldAt(In, At),
            Dropped = Flow.locksAt(In, At).Dropped;
    if (Runs.empty() || Sets[Runs.back().Held] != Held ||
        Sets[Runs.back().Dropped] != Dropped)
      Runs.push_back(
          {Flow.Calls.Sites.indexOf(Site), RowOf(Held), RowOf(Dropped)});
  }
  Out.add("locks.calls", Runs);
  Out.add("locks.sets", Sets);
}

const CallLocks::Run &CallLocks::runAt(uint32_t Site) const {
  return Runs[std::ranges::upper_bound(Runs, Site, {}, &Run::First) -
              Runs.begin() - 1];
}

} // namespace kreach::flow
