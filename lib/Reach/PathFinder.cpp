// Answers one query. The best paths are stored; paths by other entries are
// found by walking back from the function, and --from runs a search of its own.
#include "PathFinder.h"
#include "InnerGates.h"
#include "PathDescription.h"
#include "Search.h"
#include <llvm/ADT/DenseMap.h>
#include <map>
#include <queue>
#include <set>

namespace kreach {
namespace {

class PathFinder {
public:
  PathFinder(const Routes &Map, const Graph &Calls, const PathQuery &Query)
      : Map(Map), Calls(Calls), Query(Query) {
    Range Variants = Calls.variantsOf(Query.Target);
    for (FunctionId Id = Variants.First; Id < Variants.end(); ++Id)
      for (ContextId Each : Map.ContextIds[Map.ContextsOf[Id]])
        if (GateSetId Gates = gatesAtLine(Map.Contexts[Each]); Gates != None)
          Targets.emplace(Each, Gates);
  }

  PathAnswer run() {
    if (Query.From.empty())
      addStoredPaths();
    else
      addPathsFrom();
    std::vector<RouteLabel> Ends;
    Ends.reserve(Found.size());
    for (const Trace &One : Found)
      Ends.push_back(One.back());
    PathAnswer Answer{summarise(Ends, floor())};
    if (Query.Count && Query.From.empty() &&
        Answer.Summary.State == Status::Reachable)
      addOtherEntries(Answer.Summary);
    if (Query.Count)
      choosePaths(Answer);
    return Answer;
  }

private:
  /// A path, as the label after each of its edges.
  using Trace = std::vector<RouteLabel>;

  uint8_t floor() const {
    uint8_t Least = Context::NoFloor;
    for (const Trace &One : Found)
      if (One.back().Who == Actor::Local)
        Least = std::min(Least, uint8_t(One.back().Asks.Privilege));
    if (Query.From.empty())
      for (auto [Id, Gates] : Targets)
        Least = std::min(Least, std::max(Map.Contexts[Id].Floor,
                                         uint8_t(asksOf(Gates).Privilege)));
    return Least;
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
      for (const Gate &Check : innerGates(
               Map,
               Map.Contexts[Map.Edges[Found[*Chosen.begin()].back().Edge].To]))
        if (Check.Privilege > Summary.Privilege)
          Answer.InnerGates.push_back(Check);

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
      Answer.Paths.push_back(describePath(
          Map, Calls, Found[Place],
          Targets.at(Map.Edges[Found[Place].back().Edge].To), Query.Line));
  }

  Needs asksOf(GateSetId Set) const {
    Needs All;
    for (GateId Id : Map.GateIds[Map.GateSets[Set]])
      All = All | Needs{Map.Gates[Id].Privilege, Map.Gates[Id].Setup};
    return All;
  }

  /// A line with no code of its own goes with the next that has some.
  GateSetId gatesAtLine(const Context &In) const {
    Table<LineGates> Lines = Map.Lines[In.Lines];
    if (!Query.Line || Lines.empty())
      return 0;
    return std::ranges::min(
               Lines, {},
               [&](const LineGates &One) {
                 uint32_t Distance =
                     One.EndLine < Query.Line
                         ? None - One.EndLine
                         : One.Line - std::min(One.Line, Query.Line);
                 return std::tuple(Distance, One.Gates == None,
                                   One.Gates == None
                                       ? Level::User
                                       : asksOf(One.Gates).highest());
               })
        .Gates;
  }

  static Trace traceTo(Table<RouteLabel> Labels, uint32_t Id) {
    Trace Steps;
    for (; Id != None; Id = Labels[Id].Parent) {
      if (Labels[Id].Parent != None && Labels[Id].Parent >= Id)
        reportBadRow();
      Steps.push_back(Labels[Id]);
    }
    std::ranges::reverse(Steps);
    return Steps;
  }

  void add(Trace Steps) {
    RouteLabel &End = Steps.back();
    Needs AtLine = asksOf(Targets.at(Map.Edges[End.Edge].To));
    if (End.Who == Actor::Local)
      End.Asks = End.Asks | AtLine;
    if (!Query.As ||
        (End.Who == Actor::Local && End.Asks.highest() <= *Query.As))
      Found.push_back(std::move(Steps));
  }

  Table<uint32_t> storedLabels(ContextId Id) const {
    return Map.LabelIds[Map.Contexts[Id].Labels];
  }

  void addStoredPaths() {
    for (auto [Id, Gates] : Targets)
      for (uint32_t Label : storedLabels(Id))
        add(traceTo(Map.Labels, Label));
  }

  /// Calls \p Visit with each label that an edge gives, and the edges before
  /// it.
  template <typename Visitor>
  void forEachWayOver(uint32_t Id, Visitor Visit) const {
    if (Map.Edges[Id].From == None) {
      if (std::optional<RouteLabel> Next = advance(Map, {}, Id))
        Visit(*Next, None);
      return;
    }
    for (uint32_t Label : storedLabels(Map.Edges[Id].From))
      if (std::optional<RouteLabel> Next = advance(Map, Map.Labels[Label], Id))
        Visit(*Next, Label);
  }

  void addPathsFrom() {
    std::vector<bool> Matches(Map.Entries.size());
    for (auto [Id, Way] : llvm::enumerate(Map.Entries))
      Matches[Id] = llvm::is_contained(
          {Calls.text(Way.Kind), Calls.text(Way.Name), Calls.text(Way.Detail)},
          Query.From);
    if (!llvm::is_contained(Matches, true))
      throw InputError("--from {}: no syscall, entry or entry kind has that "
                       "name; see `kreach entries`",
                       Query.From);
    const SyscallGroups *Syscall =
        llvm::find_if(Map.Syscalls, [&](const SyscallGroups &One) {
          return Calls.text(One.Name) == Query.From;
        });
    bool IsSyscall = Syscall != Map.Syscalls.end();

    Search Own(Map);
    for (auto [Id, Edge] : llvm::enumerate(Map.Edges)) {
      if (Edge.Through == None || !Matches.at(Edge.Through) ||
          (IsSyscall && Edge.From != None))
        continue;
      forEachWayOver(Id, [&](RouteLabel Next, uint32_t Before) {
        if (!Matches[Next.Through])
          return;
        Next.Parent = None;
        Next.Groups |= IsSyscall ? Syscall->Borrowed : 0;
        for (RouteLabel Earlier : traceTo(Map.Labels, Before)) {
          Earlier.Parent = Next.Parent;
          Next.Parent = Own.remember(Earlier);
        }
        Own.offer(Next);
      });
    }
    Own.run();
    for (auto [Id, Gates] : Targets)
      for (uint32_t Label : Own.labelsAt(Id))
        add(traceTo(Own.labels(), Label));
  }

  /// A path that would change the headline is left out: the stored answer is
  /// the one that every command gives.
  void addPathsOver(uint32_t First,
                    const llvm::DenseMap<ContextId, uint32_t> &Onward,
                    const Access &Summary) {
    forEachWayOver(First, [&](const RouteLabel &Label, uint32_t Before) {
      Trace Steps = traceTo(Map.Labels, Before);
      Steps.push_back(Label);
      for (ContextId At;
           !Targets.contains(At = Map.Edges[Steps.back().Edge].To);) {
        std::optional<RouteLabel> Next =
            advance(Map, Steps.back(), Onward.at(At));
        if (!Next)
          return;
        Next->Owner = Next->Away > LongestAway ? Stranger : Next->Owner;
        Steps.push_back(*Next);
      }
      const RouteLabel &End = Steps.back();
      if (End.Doubts || (!Summary.IsDoubtful && Summary.has(End.Who) &&
                         (End.Who != Actor::Local || Query.Line ||
                          (End.Asks.Privilege >= Summary.Privilege &&
                           End.Asks.highest() >= Summary.Needs))))
        add(std::move(Steps));
    });
  }

  void addOtherEntries(const Access &Summary) {
    size_t Budget = 4000 + 200 * size_t(Query.Count),
           EntryBudget = 100 + 10 * size_t(Query.Count);
    // By cost to the function: (cost, edge to follow).
    using Step = std::pair<uint32_t, uint32_t>;
    std::priority_queue<Step, std::vector<Step>, std::greater<>> Queue;
    llvm::DenseMap<ContextId, uint32_t> Onward;
    auto Expand = [&](ContextId Id, uint32_t Cost) {
      for (uint32_t Edge : Map.Incoming[Map.Contexts[Id].Incoming])
        Queue.emplace(Cost + Map.Edges[Edge].Cost +
                          (Map.Edges[Edge].Doubt ? DetourCost : 0),
                      Edge);
    };
    for (auto [Id, Gates] : Targets)
      Expand(Id, 0);
    while (!Queue.empty() && Budget-- && EntryBudget) {
      auto [Cost, Id] = Queue.top();
      Queue.pop();
      const RouteEdge &Edge = Map.Edges[Id];
      if (Edge.Through != None) {
        addPathsOver(Id, Onward, Summary);
        --EntryBudget;
      } else if (!Targets.contains(Edge.From) &&
                 Onward.try_emplace(Edge.From, Id).second) {
        Expand(Edge.From, Cost);
      }
    }
  }

  const Routes &Map;
  const Graph &Calls;
  const PathQuery &Query;
  /// The contexts in which the line is live, with the gates that guard it.
  std::map<ContextId, GateSetId> Targets;
  std::vector<Trace> Found;
};

} // namespace

PathAnswer findPathsIn(const Routes &Map, const Graph &Calls,
                       const PathQuery &Query) {
  return PathFinder(Map, Calls, Query).run();
}

} // namespace kreach
