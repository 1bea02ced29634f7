#include "Focus.h"

namespace kreach {
namespace {

class FocusFinder {
public:
  FocusFinder(Search &Walk, const Routes &Before)
      : Walk(Walk), Before(Before), Wanted(Walk.Wanted) {
    Wanted.Focus.assign(Before.Contexts.size(), false);
  }

  void include(ContextId Id) {
    if (!Wanted.Focus.at(Id))
      Wanted.Focus[All.emplace_back(Id)] = true;
  }

  /// From the contexts that it holds. False if it found too many to finish.
  bool searchBack(Fallout &Harm,
                  llvm::function_ref<bool(PrerequisiteId)> IsMissing) {
    for (size_t Next = 0, NextHandle = 0; All.size() < Wanted.MostInFocus;)
      if (Next < All.size()) {
        for (uint32_t Edge :
             Before.Incoming[Before.Contexts[All[Next++]].Incoming])
          addEdge(Edge);
      } else if (NextHandle == Handles.size()) {
        return true;
      } else if (PrerequisiteId Id = Handles[NextHandle++]; IsMissing(Id)) {
        for (const Provision &One : Harm.provisionsOf(Id)) {
          add(One.In);
          addHandles(One.Gates);
        }
      }
    return false;
  }

  std::vector<ContextId> All;

private:
  bool isLost(uint32_t Id) const {
    if (Walk.Inherits(Id))
      return false;
    const RouteLabel &Label = Before.label(Id);
    return !Label.Doubts && Wanted.Actors & bitOf(Label.Who) &&
           (Wanted.TakesRoot || Label.Asks.Privilege < Level::Root);
  }

  /// Whether an attacker could do something there that it no longer can.
  bool hasLoss(ContextId Id) const {
    Search::LabelList Left = Walk.labelsAt(Id);
    for (uint32_t Label : Before.labelsAt(Id))
      if (isLost(Label) && !Walk.isCovered(Label, Left))
        return true;
    return llvm::any_of(Before.labelIds(Before.Arrived[Id].Visitors),
                        [&](uint32_t Label) { return isLost(Label); });
  }

  void add(ContextId Id) {
    if (All.size() < Wanted.MostInFocus && Seen.insert(Id).second &&
        hasLoss(Id))
      include(Id);
  }

  /// Root can set up the rest, but an attacker must make its own handles.
  void addHandles(GateSetId Set) {
    for (GateId Id : Before.gatesIn(Set))
      if (Before.Gates[Id].Is == Gate::Role::Handle)
        Handles.insert(Before.Gates[Id].Subject);
  }

  void addEdge(uint32_t Id) {
    const RouteEdge &Edge = Before.Edges[Id];
    if (Edge.Doubt || llvm::any_of(Walk.Map.Limits, [&](auto *Limit) {
          return Limit->refusal(Walk.Map, {}, Id);
        }))
      return;
    if (Edge.From != None)
      add(Edge.From);
    if (Edge.has(RouteEdge::NeedsHandle) && Edge.Requires != None)
      Handles.insert(Edge.Requires);
    addHandles(Edge.Gates);
  }

  const Search &Walk;
  const Routes &Before;
  Extent &Wanted;
  llvm::DenseSet<ContextId> Seen;
  llvm::SetVector<PrerequisiteId> Handles;
};

} // namespace

Focus setFocus(Search &Walk, const Routes &Before, Fallout &Harm,
               llvm::function_ref<bool(PrerequisiteId)> IsMissing) {
  Extent &Wanted = Walk.Wanted;
  for (ContextId Id : Wanted.Goals)
    for (uint32_t Each : Walk.labelsAt(Id))
      if (const RouteLabel &End = Walk.label(Each); Wanted.Suffices(End))
        Wanted.Actors &= ~bitOf(End.Who);
  if (!Wanted.Actors)
    return {};
  FocusFinder Finder(Walk, Before);
  for (ContextId Id : Wanted.Goals)
    Finder.include(Id);
  bool IsWhole = Finder.searchBack(Harm, IsMissing);
  if (!IsWhole)
    for (ContextId Id : Wanted.Along)
      Finder.include(Id);
  return {std::move(Finder.All), IsWhole};
}

} // namespace kreach
