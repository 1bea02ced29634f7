#include "Attempt.h"
#include "Footing.h"
#include "Scenario.h"
#include "Step.h"
#include "Targets.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

bool isOpenTo(const RouteLabel &End, Attacker One) {
  return !End.Doubts && End.Who == One.Who && End.Asks.Privilege <= One.Has;
}

/// None if the attacker has no credible path.
uint32_t easiestFor(const Routes &Map, const Targets &Goal, Attacker One) {
  uint32_t Best = None;
  RouteLabel BestEnd;
  for (ContextId Id : Goal.contexts())
    for (uint32_t Label : Map.labelsAt(Id)) {
      RouteLabel End = Goal.atLine(Map.label(Label));
      if (!isOpenTo(End, One))
        continue;
      if (Best == None || End.Asks.highest() < BestEnd.Asks.highest() ||
          (End.Asks.highest() == BestEnd.Asks.highest() &&
           isBetterPath(End, BestEnd)))
        std::tie(Best, BestEnd) = std::pair(Label, End);
    }
  return Best;
}

/// How someone other than root gets to a function.
enum Openness : uint8_t { Never, AfterRootsSetup, Unaided };

Openness opennessOf(const Routes &Map, const Graph &Calls, FunctionId Id) {
  Openness Most = Never;
  for (ContextId Each : Map.contextsOf(Calls, Id))
    for (uint32_t Label : Map.labelsAt(Each))
      if (const RouteLabel &End = Map.label(Label);
          !End.Doubts && suppliesInput(End.Who) &&
          End.Asks.Privilege < Level::Root)
        Most = std::max(Most, End.Asks.Setup < Level::Root ? Unaided
                                                           : AfterRootsSetup);
  return Most;
}

/// If the change leaves each attacker's best path whole, nothing need be
/// searched.
bool touchesAttack(const Routes &Map, const Targets &Goal, const Attack &Wanted,
                   const Restrictions &Change) {
  if (Change.empty())
    return false;
  Fallout Harm(Map, Change);
  return Wanted.Line || llvm::any_of(Wanted.Attackers, [&](Attacker One) {
           return Harm.ofLabel(easiestFor(Map, Goal, One));
         });
}

Trial search(const Routes &Map, const Graph &Calls, const Attack &Wanted,
             std::span<const Restrictions> Changes, const Extent &Searched) {
  Scenario Defended(Map);
  for (const Restrictions &Change : Changes)
    Defended.add(Change, Searched);
  const Routes &Now = Defended.routes();
  Targets Goal(Now, Calls, Wanted.Target, Wanted.Line);
  Trial Done{.IsPartial = Defended.isPartial()};
  for (Attacker One : Wanted.Attackers)
    if (uint32_t End = easiestFor(Now, Goal, One); End != None) {
      std::vector<RouteLabel> Steps = traceIn(Now, End);
      Steps.back() = Goal.atLine(Steps.back());
      Done.Past.push_back({One, Goal.describe(Steps),
                           Footing(Now, Steps, false).levers(Now, Calls)});
    }
  Done.Lost = mapped(Defended.changed(), [&](ContextId Id) {
    return Calls.variantsOf(Map.Contexts[Id].Function).First;
  });
  sortDistinct(Done.Lost);
  std::erase_if(Done.Lost, [&](FunctionId Id) {
    Openness After = opennessOf(Now, Calls, Id);
    if (After == Unaided)
      return true;
    // What root could open again was not searched, except on the way to the
    // target.
    Openness Before = opennessOf(Map, Calls, Id);
    return After >= Before || (Before == AfterRootsSetup &&
                               directoryOf(Calls.file(Id)) !=
                                   directoryOf(Calls.file(Wanted.Target)));
  });
  return Done;
}

} // namespace

/// Most of what a measure closes, root could open again. To search all that
/// would take as long as indexing, so it is searched only where it could lead
/// to the target.
Trial attemptIn(const Routes &Map, const Graph &Calls, const Attack &Wanted,
                const Defence &Against, const SeccompHost &Host) {
  std::array Changes = {
      Restrictions::ofMachine(Map, Calls, Against.Rules),
      Restrictions::ofFilters(Map, Calls, Against.Rules, Host)};
  if (!Against.Unbuilt.empty())
    for (Restrictions::Reason Why = Changes[0].addReason("it is not built");
         FunctionId Id : Against.Unbuilt)
      Changes[0].remove(Map, Calls, Id, Why);
  Targets Goal(Map, Calls, Wanted.Target, Wanted.Line);
  if (llvm::none_of(Changes, [&](const Restrictions &Change) {
        return touchesAttack(Map, Goal, Wanted, Change);
      }))
    return search(Map, Calls, Wanted, {}, {});

  Extent Searched{
      .TakesDoubts = false, .TakesRoot = false, .Goals = Goal.contexts()};
  Searched.Suffices = [&](const RouteLabel &Label) {
    RouteLabel End = Goal.atLine(Label);
    return End.Asks.highest() < Level::Root &&
           llvm::any_of(
               Wanted.Attackers,
               [&](Attacker One) { return isOpenTo(End, One); });
  };
  bool IsAided = false;
  for (Attacker One : Wanted.Attackers) {
    std::vector<RouteLabel> Steps = traceIn(Map, easiestFor(Map, Goal, One));
    IsAided |= !Steps.empty() &&
               Goal.atLine(Steps.back()).Asks.highest() == Level::Root;
    for (const auto &[Before, Edge] : Footing(Map, Steps, false).Steps)
      Searched.Along.push_back(Map.Edges[Edge].To);
    Searched.TakesRoot |= One.Who == Actor::Local && One.Has == Level::Root;
    Searched.Actors |= bitOf(One.Who);
  }
  // An attacker who had root's help all along may have it for any other path.
  Searched.MostInFocus = IsAided ? 5000 : 500;
  return search(Map, Calls, Wanted, Changes, Searched);
}

} // namespace kreach
