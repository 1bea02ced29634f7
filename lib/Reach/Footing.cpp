#include "Footing.h"
#include "Restrictions.h"
#include "Summaries.h"
#include "kreach/Support/Lists.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {
Footing::Footing(const Routes &Map, std::span<const RouteLabel> Path,
                 bool IsWhole) {
  llvm::SetVector<GateId> Met;
  llvm::SetVector<PrerequisiteId> Needed;
  auto Need = [&](PrerequisiteId Id, bool IsParticular) {
    if (Id == None)
      return;
    const Provider &How = Map.Providers[Id];
    // What root sets up is no part of an attack.
    if (!IsWhole && !IsParticular && How.Asks.highest() == Level::Root)
      return;
    if (IsWhole || IsParticular || How.Label == None ||
        Map.isOwned(Map.contextOf(Map.label(How.Label))) ||
        llvm::any_of(Map.gatesIn(How.Gates), [&](GateId One) {
          return Map.Gates[One].Is == Gate::Role::Request;
        }))
      Needed.insert(Id);
  };
  auto AddGates = [&](GateSetId Set) {
    for (GateId Id : Map.gatesIn(Set))
      if (const Gate &One = Map.Gates[Id]; One.standsForPrerequisite())
        Need(One.Subject, One.Is == Gate::Role::Handle);
      else if (Met.insert(Id) && takesUserNamespace(asksOf(Map, Id)) &&
               (IsWhole || takesUserNamespace(Path.back().Asks)))
        Need(Map.userNamespace(), true);
  };
  auto AddPath = [&](std::span<const RouteLabel> Labels) {
    for (size_t I = Labels.size(); I--;) {
      const RouteEdge &Edge = Map.Edges[Labels[I].Edge];
      Steps.emplace_back(Labels[I ? I - 1 : 0], Labels[I].Edge);
      AddGates(Edge.Gates);
      Need(Edge.Requires, Edge.has(RouteEdge::NeedsHandle));
    }
  };
  AddPath(Path);
  OwnSteps = Steps.size();
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t Next = 0; Next < Needed.size(); ++Next) {
    const Provider &How = Map.Providers[Needed[Next]];
    Need(How.With, true);
    AddGates(How.Gates);
    AddPath(traceIn(Map, How.Label));
  }
  Gates.assign(Met.begin(), Met.end());
  Prerequisites.assign(Needed.begin(), Needed.end());
}

std::vector<std::string> Footing::objections(const Routes &Limited) const {
  std::vector<std::string> All;
  for (const Restrictions *Limit : Limited.Limits) {
    auto Note = [&](Restrictions::Reason Why) {
      if (Why && !llvm::is_contained(All, Limit->Reasons[Why]))
        All.push_back(Limit->Reasons[Why]);
    };
    for (const auto &[Before, Edge] : Steps)
      Note(Limit->refusal(Limited, Before, Edge));
    for (GateId Id : Gates)
      if (Restrictions::Ruling Now = Limit->Gates.lookup(Id);
          Now.Closes || !Now.Asks.atMost(Limited.Gates[Id].Asks))
        Note(Now.Why);
    for (PrerequisiteId Id : Prerequisites)
      Note(std::max(Limit->Withheld.lookup(Id), Limit->NotGiven.lookup(Id)));
  }
  return All;
}

std::vector<std::string> objectionsTo(const Routes &Default,
                                      const Routes &Limited, const Graph &Calls,
                                      FunctionId Id) {
  auto Headline = [&](const Routes &Map) {
    Access All = summariseFunction(Map, Calls, Id);
    return std::tuple(All.State, All.IsDoubtful, All.Actors, All.Privilege,
                      All.Setup, All.Needs);
  };
  if (Headline(Default) == Headline(Limited))
    return {};
  std::map<Actor, RouteLabel> Easiest;
  auto Order = [](const RouteLabel &End) {
    return std::tuple(End.Doubts, End.Asks.highest(), End.Cost);
  };
  for (ContextId Each : Default.contextsOf(Calls, Id))
    for (uint32_t Label : Default.labelsAt(Each)) {
      const RouteLabel &End = Default.label(Label);
      RouteLabel &Best = Easiest.try_emplace(End.Who, End).first->second;
      Best = std::ranges::min(Best, End, {}, Order);
    }
  // What is particular to the path says most, if there is any.
  std::vector<std::string> All;
  for (bool IsWhole : {false, true})
    for (const auto &[Who, End] : Easiest) {
      std::vector<RouteLabel> Steps = traceIn(Default, End.Parent);
      Steps.push_back(End);
      if (All.empty())
        All = Footing(Default, Steps, IsWhole).objections(Limited);
    }
  return All;
}

} // namespace kreach
