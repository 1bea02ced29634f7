#include "Losses.h"

namespace kreach {

Losses::Losses(const Routes &Map, Fallout &Harm, Search &Walk)
    : Map(Map), Walk(Walk), Sound(Map.labelCount()),
      Owned(Map.Components.size()) {
  std::vector<bool> IsTouched(Map.Contexts.size());
  // In this order, each label finds the answer for its parent ready.
  for (uint32_t Id = 0; Id < Sound.size(); ++Id) {
    const RouteLabel &Label = Map.label(Id);
    if ((Label.Doubts && !Walk.Wanted.TakesDoubts) ||
        (Label.Asks.Privilege == Level::Root && !Walk.Wanted.TakesRoot))
      continue;
    Sound[Id] = !Harm.ofLabel(Id);
    if (!Sound[Id])
      IsTouched.at(Map.contextOf(Label)) = true;
    else if (Label.Owner > Stranger && !Label.Doubts && isWanted(Label))
      Owned.at(Label.Owner).push_back(Id);
  }
  Walk.Inherits = [this](uint32_t Label) -> bool { return Sound.at(Label); };
  for (ContextId Id = 0; Id < IsTouched.size(); ++Id)
    if (IsTouched[Id])
      noteLosses(Touched.emplace_back(Id));
}

/// The helpers that all code calls lose labels too, but others cover those.
void Losses::noteLosses(ContextId Id) {
  auto IsLost = [&](uint32_t Label) {
    return !Sound.at(Label) && isWanted(Map.label(Label));
  };
  Search::LabelList Left = Walk.labelsAt(Id);
  for (uint32_t Label : Map.labelsAt(Id))
    if (IsLost(Label) && !Walk.isCovered(Label, Left)) {
      auto &Rows = Levels.at(size_t(Map.label(Label).Asks.highest())).Labels;
      if (Rows.empty() || Rows.back().first != Id)
        Rows.emplace_back(Id, 0);
      Rows.back().second |= bitOf(Map.label(Label).Who);
    }
  for (uint32_t Label : Map.labelIds(Map.Arrived[Id].Visitors))
    if (IsLost(Label))
      Levels.at(size_t(Map.label(Label).Asks.highest()))
          .Visitors.insert({Id, Map.label(Label).Owner});
}

void Losses::forEachStandIn(
    Level Highest, llvm::function_ref<void(uint32_t, uint32_t)> Visit) const {
  const AtLevel &Lost = Levels.at(size_t(Highest));
  for (auto [Id, Actors] : Lost.Labels) {
    // What boot code queues, the kernel runs.
    Actors |= Actors & bitOf(Actor::Kernel) ? bitOf(Actor::Boot) : 0;
    bool IsShared = !Map.isOwned(Id);
    for (uint32_t Each : Map.Incoming[Map.Contexts[Id].Incoming]) {
      const RouteEdge &Edge = Map.Edges[Each];
      if (Edge.Doubt && !Walk.Wanted.TakesDoubts)
        continue;
      // By a plain call into shared code, a visitor gives only another visitor.
      for (uint32_t Label : IsShared &&Edge.Owner == Anyone && Edge.From != None
                                ? Walk.labelsAt(Edge.From)
                                : Walk.labelsBefore(Each))
        if (Label == None || Actors & bitOf(Walk.label(Label).Who))
          Visit(Label, Each);
    }
  }
  forEachVisitorStandIn(Lost, Visit);
}

/// Another visitor can only come from a label that has the same owner, or over
/// an edge that gives it that owner.
void Losses::forEachVisitorStandIn(
    const AtLevel &Lost,
    llvm::function_ref<void(uint32_t, uint32_t)> Visit) const {
  llvm::SetVector<ContextId> Contexts;
  llvm::SetVector<unsigned> Owners;
  std::vector<bool> IsAmong(Map.Contexts.size());
  for (auto [Id, Owner] : Lost.Visitors) {
    Contexts.insert(Id);
    Owners.insert(Owner);
    IsAmong[Id] = true;
  }
  for (ContextId Id : Contexts)
    for (uint32_t Edge : Map.Incoming[Map.Contexts[Id].Incoming])
      if (ComponentId Owner = Map.Edges[Edge].Owner;
          Owner != Anyone && Lost.Visitors.contains({Id, Owner}))
        for (uint32_t Label : Walk.labelsBefore(Edge))
          Visit(Label, Edge);
  for (unsigned Owner : Owners)
    for (uint32_t Label : Owned.at(Owner))
      for (Range Edges = Map.Contexts[Map.contextOf(Map.label(Label))].Edges;
           Edges.Count--; ++Edges.First)
        if (ContextId To = Map.Edges[Edges.First].To;
            IsAmong.at(To) && Lost.Visitors.contains({To, Owner}))
          Visit(Label, Edges.First);
}

} // namespace kreach
