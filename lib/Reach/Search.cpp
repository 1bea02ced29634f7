#include "Search.h"
#include "Restrictions.h"

namespace kreach {

/// Outside the core, some steps are credible for root alone, so a path that
/// asks less does not make root's needless.
Search::Rival Search::rivalOf(const RouteLabel &Of, bool IsInCore) const {
  bool IsScreened = llvm::any_of(Map.Limits, [&](const Restrictions *Limit) {
    return Limit->Approach.contains(Map.contextOf(Of));
  });
  return {Of.Groups,
          None,
          IsScreened ? Of.Syscall : 0,
          Of.Cost,
          Of.Owner,
          Of.Asks,
          Of.Who,
          Of.Doubts,
          uint8_t(Of.Completing | Of.Loading << 1 | Of.Querying << 2 |
                  !Of.Waking << 3 |
                  (!IsInCore && Of.Asks.Privilege != Level::Root) << 4)};
}

bool Search::Rival::beats(const Rival &Other) const {
  if (Who != Other.Who || Doubts > Other.Doubts || !Asks.atMost(Other.Asks))
    return false;
  return Doubts < Other.Doubts ||
         (Cost <= Other.Cost && (Groups & Other.Groups) == Other.Groups &&
          (Limits & Other.Limits) == Limits &&
          (!Screen || Screen == Other.Screen) &&
          (Owner == Anyone || Owner == Other.Owner || Other.Owner == Stranger));
}

/// Outside input goes only so far, and a group's paths are told apart by cost.
Search::Rival Search::Rival::atAnyCost() const {
  Rival Same = *this;
  if (Who == Actor::Local ? !Groups : !suppliesInput(Who))
    Same.Cost = UINT16_MAX;
  return Same;
}

void Search::forget() {
  for (const Place &One : Places)
    PlaceOf[One.Id] = 0;
  Places.clear();
  Queue.clear();
  Inherits = nullptr;
}

Search::LabelList Search::inheritedFrom(Range Rows) const {
  LabelList All;
  llvm::copy_if(Map.labelIds(Rows), std::back_inserter(All),
                std::ref(Inherits));
  return All;
}

Search::Place &Search::placeOf(ContextId Id) {
  if (uint32_t Row = Table(PlaceOf)[Id])
    return Places[Row - 1];
  Place &Made = Places.emplace_back(Place{Id});
  for (uint32_t Label : labelsAt(Id))
    Made.Kept.emplace_back(rivalOf(Map.label(Label), isInCore(Id))).Label =
        Label;
  PlaceOf[Id] = Places.size();
  return Made;
}

Search::LabelList Search::labelsAt(ContextId Id) const {
  uint32_t Row = Table(PlaceOf)[Id];
  if (!Row)
    return Inherits ? inheritedFrom(Map.Arrived[Id].Labels) : LabelList();
  LabelList All;
  for (const Rival &One : Places[Row - 1].Kept)
    All.push_back(One.Label);
  return All;
}

Search::LabelList Search::visitorsAt(ContextId Id) const {
  LabelList All =
      Inherits ? inheritedFrom(Map.Arrived[Id].Visitors) : LabelList();
  if (uint32_t Row = Table(PlaceOf)[Id])
    llvm::append_range(All, Places[Row - 1].Visitors);
  return All;
}

Search::LabelList Search::sortedVisitorsAt(ContextId Id) const {
  LabelList All =
      Inherits ? inheritedFrom(Map.Arrived[Id].Visitors) : LabelList();
  auto OwnerOf = [&](uint32_t Label) { return label(Label).Owner; };
  if (uint32_t Row = Table(PlaceOf)[Id])
    for (uint32_t Own : Places[Row - 1].Visitors)
      All.insert(std::ranges::upper_bound(All, OwnerOf(Own), {}, OwnerOf), Own);
  return All;
}

Search::LabelList Search::labelsBefore(uint32_t Edge) const {
  ContextId From = Map.Edges[Edge].From;
  if (From == None)
    return {None};
  LabelList All = labelsAt(From);
  All.append(visitorsAt(From));
  return All;
}

bool Search::isCovered(uint32_t Label, const LabelList &Others) const {
  const RouteLabel &Lost = label(Label);
  bool IsInCore = isInCore(Map.contextOf(Lost));
  Rival Own = rivalOf(Lost, IsInCore).atAnyCost();
  return llvm::any_of(Others, [&](uint32_t Other) {
    return rivalOf(label(Other), IsInCore).beats(Own);
  });
}

std::vector<ContextId> Search::entered() const {
  std::vector<ContextId> All;
  for (const Place &One : Places)
    if (One.IsEntered)
      All.push_back(One.Id);
  return All;
}

uint32_t Search::enqueue(const RouteLabel &Label, Place &At) {
  auto Id = uint32_t(FirstOwn + Labels.size());
  Labels.push_back(Label);
  At.IsEntered = true;
  // What the kernel does by itself goes first, so that it counts as the
  // provider of what many provide: few policies touch it. Then come groups,
  // because their cost can still fall.
  Queue.push_back(uint64_t(stageOf(Label.Doubts, Label.Asks.highest())) << 50 |
                  uint64_t(suppliesInput(Label.Who)) << 49 |
                  uint64_t(!Label.Groups) << 48 | uint64_t(Label.Cost) << 32 |
                  Id);
  std::ranges::push_heap(Queue, std::greater());
  return Id;
}

bool Search::isFirstVisit(const RouteLabel &Label, Place &At) const {
  Rival Own = rivalOf(Label, false);
  Visit New{{Label.Owner << 8 | (unsigned(Label.Who) & 7) << 5 | Own.Limits,
             Own.Screen}};
  auto Known = std::ranges::lower_bound(At.Visits, New.Key, {}, &Visit::Key);
  if (Known == At.Visits.end() || Known->Key != New.Key)
    Known = At.Visits.insert(Known, New);
  uint16_t &Seen = Known->Seen;
  auto Bit = [](Needs Asks) {
    return 1U << (3 * unsigned(Asks.Privilege) + unsigned(Asks.Setup)) % 16;
  };
  if (Seen & Bit(Label.Asks))
    return false;
  for (Level Privilege : {Level::User, Level::UserNamespace, Level::Root})
    for (Level Setup : {Level::User, Level::UserNamespace, Level::Root})
      Seen |= Bit(Label.Asks | Needs{Privilege, Setup});
  return true;
}

/// The first to come is kept, which is the cheapest or nearly so.
void Search::offerVisitor(const RouteLabel &Label) {
  ContextId To = Map.contextOf(Label);
  if (Label.Doubts || isPastHandlers(Map, Label) ||
      Label.Away + Map.Contexts[To].ToDispatch > LongestAway ||
      (WaysBack && !WaysBack->mayReturn(Label, To)))
    return;
  Place &Here = placeOf(To);
  if (!isFirstVisit(Label, Here))
    return;
  auto OwnerOf = [&](uint32_t Old) { return Map.label(Old).Owner; };
  if (Table<uint32_t> Earlier =
          Map.labelIds(Inherits ? Map.Arrived[To].Visitors : Range());
      !Earlier.empty())
    for (uint32_t Old :
         std::ranges::equal_range(Earlier, Label.Owner, {}, OwnerOf))
      if (Rival Any = rivalOf(Label, false).atAnyCost();
          Inherits(Old) && rivalOf(Map.label(Old), false).beats(Any))
        return;
  Here.Visitors.push_back(enqueue(Label, Here));
}

void Search::offer(const RouteLabel &Offered) {
  RouteLabel Label = Offered;
  Label.Beaten = false;
  if (isVisitor(Label)) {
    offerVisitor(Label);
    Label.Owner = Stranger;
    Label.Away = 0;
  }
  ContextId To = Map.contextOf(Label);
  Place &Here = placeOf(To);
  Rival New = rivalOf(Label, isInCore(To));
  if (Rival Compared =
          SeeksCheapest && !isPastHandlers(Map, Label) ? New : New.atAnyCost();
      llvm::any_of(Here.Kept,
                   [&](const Rival &Old) { return Old.beats(Compared); }))
    return;
  std::erase_if(Here.Kept, [&](const Rival &Old) {
    bool IsBeaten = New.beats(Old);
    if (IsBeaten && Old.Label >= FirstOwn)
      Labels[Old.Label - FirstOwn].Beaten = true;
    return IsBeaten;
  });
  New.Label = enqueue(Label, Here);
  Here.Kept.push_back(New);
}

void Search::follow(uint32_t Label, uint32_t Edge) {
  if (!Within.empty() && !Within.at(Map.Edges[Edge].To))
    return;
  RouteLabel From = Label == None ? RouteLabel() : label(Label);
  std::optional<RouteLabel> Next = advance(Map, From, Edge);
  if (!Next || (Next->Why && !Wanted.TakesDoubts) ||
      !Wanted.includes(Map, *Next))
    return;
  Next->Parent = Label;
  if (Label == None || !isVisitor(From))
    return offer(*Next);
  if (Next->Doubts)
    return;
  // On a plain call, its twin has already gone ahead.
  if (Map.Edges[Edge].Owner == Anyone && isVisitor(*Next))
    return offerVisitor(*Next);
  offer(*Next);
}

bool Search::gains(uint32_t Label, uint32_t Edge) const {
  std::optional<RouteLabel> Next = advance(Map, label(Label), Edge);
  return Next && Wanted.includes(Map, *Next) &&
         !(Next->Doubts && (!Wanted.TakesDoubts || isVisitor(label(Label))));
}

uint32_t Search::next() {
  std::ranges::pop_heap(Queue, std::greater());
  auto Id = uint32_t(Queue.back());
  Queue.pop_back();
  return label(Id).Beaten ? None : Id;
}

void Search::run(unsigned LastStage) {
  while (stage() <= LastStage)
    if (uint32_t Id = next(); Id != None) {
      Range Edges = Map.Contexts[Map.contextOf(label(Id))].Edges;
      // The search mostly waits for memory, so ask for all of it at once.
      for (const RouteEdge &Edge : Map.Edges[Edges]) {
        __builtin_prefetch(&Map.Contexts[Edge.To]);
        __builtin_prefetch(&Map.SetTerms[Edge.Gates]);
        if (uint32_t Row = Table(PlaceOf)[Edge.To])
          __builtin_prefetch(Places[Row - 1].Kept.data());
      }
      while (Edges.Count--)
        follow(Id, Edges.First++);
    }
}

} // namespace kreach
