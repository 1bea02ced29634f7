#include "Fallout.h"
#include <llvm/ADT/STLExtras.h>
#include <utility>

namespace kreach {

Fallout::Fallout(const Routes &Map, const Restrictions &Change,
                 bool SparesProviders)
    : Map(Map), Change(Change), SparesProviders(SparesProviders),
      Labels(Map.labelCount()), Edges(Map.Edges.size()),
      Sets(Map.GateSets.size()), Providers(Map.Providers.size()) {
  Contexts.fill(std::vector<Answer>(Map.Contexts.size()));
}

/// What rests on itself does not hold.
template <typename Question>
bool Fallout::recall(std::vector<Answer> &Known, uint32_t Id, Question Ask) {
  if (Table(Known)[Id] == Unknown) {
    Known[Id] = Yes;
    Known[Id] = Ask() ? Yes : No;
    if (IsTrying && Known[Id] == Yes)
      Tentative.push_back(&Known[Id]);
  }
  return Known[Id] == Yes;
}

std::vector<Provision> Fallout::provisionsOf(PrerequisiteId Id) {
  if (ProvisionsOf.empty()) {
    ProvisionsOf.assign(Providers.size(), None);
    for (auto [Row, One] : llvm::enumerate(Map.Provisions))
      NextProvision.push_back(
          std::exchange(ProvisionsOf.at(One.Provides), Row));
  }
  std::vector<Provision> All;
  for (uint32_t Row = ProvisionsOf.at(Id); Row != None;
       Row = NextProvision[Row])
    All.push_back(Map.Provisions[Row]);
  return All;
}

/// Much rests on a common object, which many lines make. If one of the others
/// holds without it, none of that need be searched again.
bool Fallout::findSubstitute(PrerequisiteId Id) {
  constexpr unsigned MostTried = 12;
  const Provider &Old = Map.Providers[Id];
  if (IsTrying || Old.Asks != Needs() || Old.Doubts)
    return false;
  unsigned Tried = 0;
  for (const Provision &One : provisionsOf(Id)) {
    if (Tried >= MostTried)
      break;
    if (const Terms &AtLine = Map.SetTerms[One.Gates];
        One.SyscallGroup || AtLine.IsClosed || AtLine.Asks != Needs())
      continue;
    for (uint32_t Label : Map.labelsAt(One.In)) {
      if (Map.label(Label).Doubts || Map.label(Label).Asks != Needs() ||
          Labels.at(Label) == Yes)
        continue;
      ++Tried;
      IsTrying = true;
      bool Holds = !ofLabel(Label) && !ofGates(One.Gates);
      IsTrying = false;
      for (Answer *Known : std::exchange(Tentative, {}))
        *Known = Unknown;
      if (Holds) {
        Substitutes.emplace_back(Id, Provider{Label, One.Gates});
        return true;
      }
    }
  }
  return false;
}

bool Fallout::ofLabel(uint32_t Id) {
  return Id != None && recall(Labels, Id, [&] {
           const RouteLabel &Label = Map.label(Id);
           return ofLabel(Label.Parent) || ofEdge(Label.Edge) ||
                  ofNeeds(Label.Asks) ||
                  (Change.Screened.contains(Label.Syscall) &&
                   Change.forbids(Map, Label));
         });
}

bool Fallout::ofEdge(uint32_t Id) {
  return recall(Edges, Id, [&] {
    const RouteEdge &Edge = Map.Edges[Id];
    return Change.refusal(Map, {}, Id) || ofGates(Edge.Gates) ||
           ofProvider(Edge.Requires);
  });
}

bool Fallout::ofGates(GateSetId Set) {
  return Set && !SparesProviders && recall(Sets, Set, [&] {
           return llvm::any_of(Map.gatesIn(Set), [&](GateId Id) {
             const Gate &One = Map.Gates[Id];
             return One.standsForPrerequisite()
                        ? ofProvider(One.Subject)
                        : Change.Gates.contains(Id) || mayEase(Id);
           });
         });
}

bool Fallout::mayEase(GateId Id) const {
  const Gate &One = Map.Gates[Id];
  if (One.standsForPrerequisite())
    return Improved.contains(One.Subject);
  Needs Asks = asksOf(Map, Id);
  return (Change.Gates.contains(Id) && !One.Asks.atMost(Asks)) ||
         (takesUserNamespace(Asks) && Improved.contains(Map.userNamespace()));
}

bool Fallout::mayEase(GateSetId Set, PrerequisiteId Required) {
  return (Required != None && Improved.contains(Required)) ||
         (ofGates(Set) && llvm::any_of(Map.gatesIn(Set),
                                       [&](GateId Id) { return mayEase(Id); }));
}

bool Fallout::ofProvider(PrerequisiteId Id) {
  return Id != None && !SparesProviders && recall(Providers, Id, [&] {
           const Provider &How = Map.Providers[Id];
           return Change.Withheld.contains(Id) ||
                  Change.NotGiven.contains(Id) ||
                  ((ofProvider(How.With) || ofLabel(How.Label) ||
                    ofGates(How.Gates) || ofNeeds(How.Asks)) &&
                   !findSubstitute(Id));
         });
}

bool Fallout::ofContext(ContextId Id, unsigned MostDoubts) {
  return recall(Contexts.at(MostDoubts != 0), Id, [&] {
    for (Range Rows : {Map.Arrived[Id].Labels, Map.Arrived[Id].Visitors})
      for (uint32_t Label : Map.labelIds(Rows))
        if (Map.label(Label).Doubts <= MostDoubts && ofLabel(Label))
          return true;
    return false;
  });
}

} // namespace kreach
