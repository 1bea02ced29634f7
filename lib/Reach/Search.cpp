#include "Search.h"

namespace kreach {

/// Outside the core, some steps are credible for root alone, so a path that
/// asks less does not make root's needless.
Search::Rival::Rival(const RouteLabel &Of, bool IsInCore)
    : Groups(Of.Groups), Label(None), Cost(Of.Cost), Owner(Of.Owner),
      Asks(Of.Asks), Who(Of.Who), Doubts(Of.Doubts),
      Limits(Of.Completing | Of.Loading << 1 | Of.Querying << 2 |
             !Of.Waking << 3 |
             (!IsInCore && Of.Asks.Privilege != Level::Root) << 4) {}

bool Search::Rival::beats(const Rival &Other) const {
  if (Who != Other.Who || Doubts > Other.Doubts || !Asks.atMost(Other.Asks))
    return false;
  return Doubts < Other.Doubts ||
         (Cost <= Other.Cost && (Groups & Other.Groups) == Other.Groups &&
          (Limits & Other.Limits) == Limits &&
          (Owner == Anyone || Owner == Other.Owner || Other.Owner == Stranger));
}

uint32_t Search::remember(const RouteLabel &Label) {
  Labels.push_back(Label);
  return Labels.size() - 1;
}

void Search::enqueue(uint32_t Id) {
  const RouteLabel &Label = Labels[Id];
  // Groups go first, because their cost can still fall.
  Queue.push_back(uint64_t(stageOf(Label.Doubts, Label.Asks.highest())) << 49 |
                  uint64_t(!Label.Groups) << 48 | uint64_t(Label.Cost) << 32 |
                  Id);
  std::ranges::push_heap(Queue, std::greater());
}

/// The first to come is kept, which is the cheapest or nearly so.
void Search::offerVisitor(const RouteLabel &Label) {
  ContextId To = Map.Edges[Label.Edge].To;
  if (Label.Doubts || Label.Away + Map.Contexts[To].ToDispatch > LongestAway)
    return;
  uint16_t &Seen =
      Visited[uint64_t(To) << 24 | Label.Owner << 8 | unsigned(Label.Who) << 5 |
              Rival(Label, false).Limits];
  auto Bit = [](Needs Asks) {
    return 1U << (3 * unsigned(Asks.Privilege) + unsigned(Asks.Setup));
  };
  if (Seen & Bit(Label.Asks))
    return;
  for (Level Privilege : {Level::User, Level::UserNamespace, Level::Root})
    for (Level Setup : {Level::User, Level::UserNamespace, Level::Root})
      Seen |= Bit(Label.Asks | Needs{Privilege, Setup});
  enqueue(remember(Label));
}

void Search::offer(const RouteLabel &Offered) {
  RouteLabel Label = Offered;
  if (isVisitor(Label)) {
    offerVisitor(Label);
    Label.Owner = Stranger;
    Label.Away = 0;
  }
  ContextId To = Map.Edges[Label.Edge].To;
  std::vector<Rival> &Here = Kept[To];
  Rival New(Label, Map.Components[Map.Contexts[To].Component].IsCore);
  if (llvm::any_of(Here, [&](const Rival &Old) { return Old.beats(New); }))
    return;
  std::erase_if(Here, [&](const Rival &Old) {
    bool IsBeaten = New.beats(Old);
    if (IsBeaten)
      Labels[Old.Label].Beaten = true;
    return IsBeaten;
  });
  New.Label = remember(Label);
  Here.push_back(New);
  enqueue(New.Label);
}

void Search::follow(uint32_t Label, uint32_t Edge) {
  RouteLabel From = Label == None ? RouteLabel() : Labels[Label];
  std::optional<RouteLabel> Next = advance(Map, From, Edge);
  if (!Next)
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
  std::optional<RouteLabel> Next = advance(Map, Labels[Label], Edge);
  return Next && !(Next->Doubts && isVisitor(Labels[Label]));
}

uint32_t Search::next() {
  std::ranges::pop_heap(Queue, std::greater());
  auto Id = uint32_t(Queue.back());
  Queue.pop_back();
  return Labels[Id].Beaten ? None : Id;
}

void Search::run() {
  while (!Queue.empty())
    if (uint32_t Id = next(); Id != None)
      for (Range Edges = Map.Contexts[Map.Edges[Labels[Id].Edge].To].Edges;
           Edges.Count--;)
        follow(Id, Edges.First++);
}

} // namespace kreach
