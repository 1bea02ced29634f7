// The best paths are stored. Those by other entries are found by walking back
// from the function, and a steered query runs a search of its own.
#include "PathFinder.h"
#include "GateDescription.h"
#include "InnerGates.h"
#include "Steering.h"
#include "Summaries.h"
#include "Targets.h"
#include "WaysIn.h"
#include "kreach/Support/Lists.h"
#include <set>

namespace kreach {
namespace {

bool serves(const RouteLabel &End, const std::optional<Attacker> &As) {
  return !As || (End.Who == As->Who && End.Asks.highest() <= As->Has);
}

class PathFinder {
public:
  PathFinder(const Routes &Map, const Graph &Calls, const PathQuery &Query)
      : Map(Map), Calls(Calls), Query(Query),
        Goal(Map, Calls, Query.Target, Query.Line) {
    if (Query.Along.isSteered())
      Steered.emplace(Map, Calls, Query.Along);
  }

  PathAnswer findPaths() {
    addBestPaths();
    PathAnswer Answer{summarise(
        mapped(Found, [](const Trace &One) { return One.back(); }), floor())};
    if (Query.Count && Query.Along.From.empty() && Query.Along.Via.empty() &&
        Answer.Summary.State == Status::Reachable)
      addOtherEntries(Answer.Summary);
    if (Query.Count)
      choosePaths(Answer);
    return Answer;
  }

  std::vector<Entry> findEntries() {
    std::map<std::pair<EntryId, Actor>, Entry> Ways;
    auto Note = [&](const RouteLabel &End) {
      if (End.Doubts || !suppliesInput(End.Who) || !serves(End, Query.Along.As))
        return;
      auto [Known, IsNew] =
          Ways.try_emplace({End.Through, End.Who}, Map.Entries[End.Through]);
      Known->second.Reached = !IsNew;
      noteArrival(Known->second, End);
    };
    addBestPaths();
    for (const Trace &One : Found)
      Note(One.back());
    walkBack({.TakesDoubts = false},
             [&](uint32_t, llvm::ArrayRef<RouteLabel> Rest) {
               Note(Goal.atLine(Rest.back()));
             });
    return mapped(Ways, [](const auto &One) { return One.second; });
  }

private:
  /// A path, as the label after each of its edges.
  using Trace = std::vector<RouteLabel>;

  /// A steered search leaves out the paths that are more doubtful than it
  /// needs, so the floor stays that of all paths.
  uint8_t floor() const {
    uint8_t Least = Goal.floor();
    for (const Trace &One : Found)
      if (One.back().Who == Actor::Local)
        Least = std::min(Least, uint8_t(One.back().Asks.Privilege));
    return Least;
  }

  void add(Trace Steps) {
    if (Steps.back() = Goal.atLine(Steps.back());
        serves(Steps.back(), Query.Along.As))
      Found.push_back(std::move(Steps));
  }

  void addBestPaths() {
    if (Steered) {
      for (uint32_t End : Steered->arriveAt(Goal.contexts()))
        add(traceTo(End,
                    [&](uint32_t Id) { return Steered->search().label(Id); }));
      return;
    }
    for (ContextId Id : Goal.contexts())
      for (uint32_t End : Map.labelsAt(Id))
        add(traceIn(Map, End));
  }

  template <typename Visitor> void walkBack(WalkLimits Limits, Visitor Visit) {
    forEachWayIn(Steered ? Steered->routes() : Map, Goal.contexts(), Limits,
                 [&](uint32_t Before, llvm::ArrayRef<RouteLabel> Rest) {
                   if (!Steered || !Steered->excludes(Before))
                     Visit(Before, Rest);
                 });
  }

  /// A path that would change the headline is left out: the stored answer is
  /// the one that every command gives.
  void addOtherEntries(const Access &Summary) {
    walkBack({4000 + 200 * size_t(Query.Count), 100 + 10 * size_t(Query.Count)},
             [&](uint32_t Before, llvm::ArrayRef<RouteLabel> Rest) {
               const RouteLabel &End = Rest.back();
               if (!End.Doubts &&
                   (Summary.IsDoubtful || !Summary.has(End.Who) ||
                    (End.Who == Actor::Local && !Query.Line &&
                     (End.Asks.Privilege < Summary.Privilege ||
                      End.Asks.highest() < Summary.Needs))))
                 return;
               Trace Steps = traceIn(Map, Before);
               appendRows(Steps, Rest);
               add(std::move(Steps));
             });
  }

  void addInnerGates(const RouteLabel &End, PathAnswer &Answer) const {
    for (GateId Check : innerGates(Map, Map.Contexts[Map.contextOf(End)]))
      if (Level Asked = privilegeAt(Map, Check);
          Asked > Answer.Summary.Privilege)
        Answer.InnerGates.emplace_back(describeGate(Map, Calls, Check))
            .Privilege = Asked;
  }

  void choosePaths(PathAnswer &Answer) {
    std::ranges::stable_sort(Found, isBetterPath,
                             [](const Trace &One) { return One.back(); });
    // The paths that give the headline have their places first.
    const Access &Summary = Answer.Summary;
    std::set<size_t> Chosen;
    auto ChooseFirst = [&](auto Gives) {
      if (auto One = llvm::find_if(Found,
                                   [&](const Trace &Each) {
                                     return Each.back().Who == Actor::Local &&
                                            Gives(Each.back().Asks);
                                   });
          One != Found.end() && Summary.has(Actor::Local))
        Chosen.insert(One - Found.begin());
    };
    ChooseFirst([&](Needs Asks) {
      return Asks == Needs{Summary.Privilege, Summary.Setup};
    });
    if (Summary.Needs != std::max(Summary.Privilege, Summary.Setup))
      ChooseFirst([&](Needs Asks) { return Asks.highest() == Summary.Needs; });
    if (!Chosen.empty() && !Query.Line)
      addInnerGates(Found[*Chosen.begin()].back(), Answer);

    std::set<std::tuple<Symbol, Symbol, Symbol>> Seen;
    for (auto [Place, One] : llvm::enumerate(Found)) {
      const RouteLabel &End = One.back(), &Best = Found[0].back();
      const Entry &Way = Map.Entries[End.Through];
      if ((!suppliesInput(End.Who) && Place) ||
          !Seen.emplace(Way.Kind, Way.Name, Way.Detail).second ||
          Chosen.contains(Place))
        continue;
      if (Chosen.size() < Query.Count || !Place)
        Chosen.insert(Place);
      else if (End.Doubts == Best.Doubts && End.detours() <= Best.detours())
        ++Answer.MoreEntries;
    }
    for (size_t Place : Chosen)
      Answer.Paths.push_back(Goal.describe(Found[Place]));
  }

  const Routes &Map;
  const Graph &Calls;
  const PathQuery &Query;
  Targets Goal;
  std::optional<Steering> Steered;
  std::vector<Trace> Found;
};

} // namespace

PathAnswer findPathsIn(const Routes &Map, const Graph &Calls,
                       const PathQuery &Query) {
  return PathFinder(Map, Calls, Query).findPaths();
}

std::vector<Entry> findEntriesIn(const Routes &Map, const Graph &Calls,
                                 const PathQuery &Query) {
  if (!Query.Along.From.empty() || !Query.Along.Via.empty())
    throw InputError("a list of entries does not go with --from or --via");
  return PathFinder(Map, Calls, Query).findEntries();
}

std::vector<ReachedFunction>
findReachedIn(const Routes &Map, const Graph &Calls, const Course &Wanted) {
  Steering Steered(Map, Calls, Wanted);
  std::vector<FunctionId> Entered = mapped(Steered.spread(), [&](ContextId Id) {
    return Calls.variantsOf(Map.Contexts[Id].Function).First;
  });
  sortDistinct(Entered);
  std::vector<ReachedFunction> All;
  for (FunctionId Id : Entered) {
    std::vector<RouteLabel> Ends;
    uint8_t Floor = NoFloor;
    for (ContextId Each : Map.contextsOf(Calls, Id)) {
      Floor = std::min(Floor, Map.Floors[Each]);
      for (uint32_t End : Steered.search().labelsAt(Each))
        if (serves(Steered.search().label(End), Wanted.As))
          Ends.push_back(Steered.search().label(End));
    }
    if (!Ends.empty())
      All.push_back({Id, summarise(Ends, Floor)});
  }
  return All;
}

} // namespace kreach
