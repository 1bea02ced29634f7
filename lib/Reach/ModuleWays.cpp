#include "ModuleWays.h"
#include "Restrictions.h"
#include "Step.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {

/// Keeps the easiest request for each alias.
static void addRequest(const Routes &Map, const Provision &Line,
                       const RouteLabel &By, ModuleAccess &To) {
  Table<GateId> Gates = Map.gatesIn(Line.Gates);
  const GateId *Asked = llvm::find_if(Gates, [&](GateId Id) {
    return Map.Gates[Id].Is == Gate::Role::Request;
  });
  const Terms &AtLine = Map.SetTerms[Line.Gates];
  if (By.Doubts || AtLine.IsClosed || Asked == Gates.end())
    return;
  const Gate &Request = Map.Gates[*Asked];
  ModuleAccess::Request New{Request.Name,
                            Request.File,
                            Request.Line,
                            By.Through,
                            By.Syscall,
                            By.Who,
                            onMachine(Map, By.Asks | AtLine.Asks).highest(),
                            By.Cost};
  auto Old =
      std::ranges::find(To.Requests, New.Alias, &ModuleAccess::Request::Alias);
  if (Old == To.Requests.end())
    To.Requests.push_back(New);
  else if (New.order() < Old->order())
    *Old = New;
}

std::vector<ModuleAccess> findModuleWays(const Routes &Map) {
  std::vector<ModuleAccess> All;
  llvm::DenseMap<PrerequisiteId, uint32_t> Rows;
  for (const LoadableModule &One : Map.Modules) {
    Rows[One.Loading] = All.size();
    ModuleAccess &Row = All.emplace_back();
    Row.Name = Map.Components[One.Component].Name;
    Row.ByHardware = std::ranges::binary_search(Map.Given, One.Loading);
    for (const Restrictions *Limit : Map.Limits) {
      Row.ByHardware &= !Limit->NotGiven.contains(One.Loading);
      Row.ByPolicy |= llvm::is_contained(Limit->Invited, One.Loading);
      if (Restrictions::Reason Why = Limit->Withheld.lookup(One.Loading))
        Row.Blocked = Limit->Reasons[Why];
    }
  }
  for (const Provision &Line : Map.Provisions)
    if (auto Row = Rows.find(Line.Provides); Row != Rows.end())
      for (uint32_t Label : Map.labelsAt(Line.In))
        addRequest(Map, Line, Map.label(Label), All[Row->second]);
  for (auto [One, Row] : llvm::zip(Map.Modules, All)) {
    std::ranges::stable_sort(Row.Requests, {}, &ModuleAccess::Request::order);
    for (const Bringing &Along :
         std::ranges::equal_range(Map.Brings, One.Loading, {}, &Bringing::By))
      if (auto Needed = Rows.find(Along.Brought); Needed != Rows.end())
        All[Needed->second].NeededBy.push_back(Rows.lookup(One.Loading));
  }
  return All;
}

} // namespace kreach
