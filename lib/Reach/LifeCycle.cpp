#include "LifeCycle.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Whether a function does enough to be what its name says, and no mere write
/// to a register: it queues work, or it leads to much of its driver.
bool doesMuch(const Graph &Calls, FunctionId Id,
              llvm::function_ref<bool(FunctionId)> IsDrivers) {
  constexpr size_t Many = 10;
  llvm::SmallVector<FunctionId, Many> Found = {Id};
  for (size_t Next = 0; Next < Found.size() && Found.size() < Many; ++Next)
    for (const CallSite &Site : Calls.sitesIn(Found[Next]))
      for (const CallTarget &Target : Calls.targetsOf(Site)) {
        if (Site.Kind == CallKind::Deferred)
          return true;
        if (Site.Kind == CallKind::Direct && IsDrivers(Target.Callee) &&
            !llvm::is_contained(Found, Target.Callee))
          Found.push_back(Target.Callee);
      }
  return Found.size() >= Many;
}

} // namespace

std::vector<Level> findLifeCycleCode(RoutePool &Pool, const Components &Parts) {
  const Graph &Calls = Pool.Calls;
  auto IsDrivers = [&](FunctionId Id) {
    return Pool.Out.Components[Parts.ofFunction(Id)].IsPhysical;
  };
  std::vector<Level> Marked(Calls.Functions.size());
  std::vector<FunctionId> Rest;
  auto Mark = [&](FunctionId Id) {
    if (std::exchange(Marked[Id], Level::Root) != Level::Root)
      Rest.push_back(Id);
  };
  // One call may be a way out on failure, so it takes two to mark the caller.
  // What shared code calls through a table does more than that.
  std::vector<FunctionId> FirstCalled(Marked.size(), None);
  auto IsCalledFromOutside = [&](FunctionId Id) {
    return llvm::any_of(Calls.callersOf(Id), [&](SiteId Site) {
      return Calls.Sites[Site].Kind == CallKind::Indirect &&
             !IsDrivers(Calls.Sites[Site].Caller);
    });
  };
  auto MarkCallers = [&](FunctionId Callee, bool IsEnough) {
    for (SiteId Id : Calls.callersOf(Callee)) {
      FunctionId Caller = Calls.Sites[Id].Caller;
      if (Calls.Sites[Id].Kind != CallKind::Direct || !IsDrivers(Caller) ||
          IsCalledFromOutside(Caller))
        continue;
      FunctionId First = std::exchange(FirstCalled[Caller], Callee);
      if (IsEnough || (First != None && First != Callee))
        Mark(Caller);
    }
  };
  for (const model::LifeCycle &Rule : Pool.Model.LifeCycles) {
    for (FunctionId Id : Pool.functions(Rule, Rule.Functions))
      Marked[Id] = Rule.Privilege;
    for (FunctionId Id : Pool.functions(Rule, Rule.DriverCalls))
      MarkCallers(Id, true);
    llvm::DenseMap<Symbol, bool> Matches;
    for (const Install &Where : Calls.Installs) {
      auto [Known, IsNew] = Matches.try_emplace(Where.Slot);
      if (IsNew)
        Known->second = matchesAny(Rule.Slots, Pool.text(Where.Slot));
      if (Known->second && IsDrivers(Where.Target))
        Mark(Where.Target);
    }
    for (FunctionId Id = 0; Id < Marked.size(); ++Id)
      if (IsDrivers(Id) &&
          llvm::any_of(Rule.DriverNames,
                       [&](const std::string &Word) {
                         return llvm::StringRef(Calls.name(Id))
                             .contains_insensitive(Word);
                       }) &&
          doesMuch(Calls, Id, IsDrivers))
        Mark(Id);
  }
  while (!Rest.empty()) {
    FunctionId Id = Rest.back();
    Rest.pop_back();
    MarkCallers(Id, false);
  }
  return Marked;
}

} // namespace kreach
