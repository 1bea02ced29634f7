// Answers one query. The best paths are stored; paths by other entries are
// found by walking back from the function, and --from runs a search of its own.
#include "PathFinder.h"
#include "Search.h"
#include <llvm/ADT/DenseMap.h>
#include <map>
#include <queue>
#include <set>

namespace kreach {
namespace {

std::string_view edgeName(EdgeKind Kind) {
  constexpr std::array<std::string_view, 6> Names = {
      "entry", "direct", "indirect", "callback", "deferred", "direct"};
  return Table<std::string_view>(Names)[size_t(Kind)];
}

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
    for (const Candidate &One : Found)
      Ends.push_back(One.End);
    PathAnswer Answer{summarise(Ends)};
    if (Query.Count && Query.From.empty() &&
        Answer.Summary.State == Status::Reachable)
      addOtherEntries();

    std::ranges::stable_sort(Found, isBetterPath, &Candidate::End);
    std::set<std::tuple<Symbol, Symbol, Symbol>> Seen;
    for (const Candidate &One : Found) {
      const Entry &Way = Map.Entries[One.End.Through];
      bool IsKernels =
          One.End.Who == Actor::Boot || One.End.Who == Actor::Kernel;
      if ((IsKernels && !Seen.empty()) ||
          !Seen.emplace(Way.Kind, Way.Name, Way.Detail).second)
        continue;
      if (Answer.Paths.size() < Query.Count)
        Answer.Paths.push_back(describe(One));
      else if (Query.Count && One.End.detours() <= Found[0].End.detours())
        ++Answer.MoreEntries;
    }
    return Answer;
  }

private:
  struct Candidate {
    RouteLabel End;
    std::vector<uint32_t> Edges;
  };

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

  static std::vector<uint32_t> edgesTo(Table<RouteLabel> Labels, uint32_t Id) {
    std::vector<uint32_t> Edges;
    for (; Id != None; Id = Labels[Id].Parent) {
      if (Labels[Id].Parent != None && Labels[Id].Parent >= Id)
        reportBadRow();
      Edges.push_back(Labels[Id].Edge);
    }
    std::ranges::reverse(Edges);
    return Edges;
  }

  void add(RouteLabel End, std::vector<uint32_t> Edges) {
    if (End.Who == Actor::Local)
      End.Asks = End.Asks | asksOf(Targets.at(Map.Edges[End.Edge].To));
    if (!Query.As ||
        (End.Who == Actor::Local && End.Asks.highest() <= *Query.As))
      Found.push_back({End, std::move(Edges)});
  }

  Table<uint32_t> storedLabels(ContextId Id) const {
    return Map.LabelIds[Map.Contexts[Id].Labels];
  }

  void addStoredPaths() {
    for (auto [Id, Gates] : Targets)
      for (uint32_t Label : storedLabels(Id))
        add(Map.Labels[Label], edgesTo(Map.Labels, Label));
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
        for (uint32_t Earlier : edgesTo(Map.Labels, Before))
          Next.Parent = Own.remember({.Parent = Next.Parent, .Edge = Earlier});
        Own.offer(Next);
      });
    }
    Own.run();
    for (auto [Id, Gates] : Targets)
      for (uint32_t Label : Own.labelsAt(Id))
        add(Own.labels()[Label], edgesTo(Own.labels(), Label));
  }

  void addPathsOver(uint32_t First,
                    const llvm::DenseMap<ContextId, uint32_t> &Onward) {
    forEachWayOver(First, [&](RouteLabel Label, uint32_t Before) {
      std::vector<uint32_t> Edges = edgesTo(Map.Labels, Before);
      Edges.push_back(First);
      while (!Targets.contains(Map.Edges[Edges.back()].To)) {
        Edges.push_back(Onward.at(Map.Edges[Edges.back()].To));
        std::optional<RouteLabel> Next = advance(Map, Label, Edges.back());
        if (!Next)
          return;
        Label = *Next;
      }
      add(Label, std::move(Edges));
    });
  }

  void addOtherEntries() {
    size_t Budget = 4000 + 200 * size_t(Query.Count),
           EntryBudget = 100 + 10 * size_t(Query.Count);
    // By cost to the function: (cost, edge to follow).
    using Step = std::pair<uint32_t, uint32_t>;
    std::priority_queue<Step, std::vector<Step>, std::greater<>> Queue;
    llvm::DenseMap<ContextId, uint32_t> Onward;
    auto Expand = [&](ContextId Id, uint32_t Cost) {
      for (uint32_t Edge : Map.Incoming[Map.Contexts[Id].Incoming])
        Queue.emplace(Cost + Map.Edges[Edge].Cost, Edge);
    };
    for (auto [Id, Gates] : Targets)
      Expand(Id, 0);
    while (!Queue.empty() && Budget-- && EntryBudget) {
      auto [Cost, Id] = Queue.top();
      Queue.pop();
      const RouteEdge &Edge = Map.Edges[Id];
      if (Edge.Through != None) {
        addPathsOver(Id, Onward);
        --EntryBudget;
      } else if (!Targets.contains(Edge.From) &&
                 Onward.try_emplace(Edge.From, Id).second) {
        Expand(Edge.From, Cost);
      }
    }
  }

  void addGates(GateSetId Set, Path &To) const {
    for (GateId Id : Map.GateIds[Map.GateSets[Set]]) {
      const Gate &Next = Map.Gates[Id];
      if (To.Who != Actor::Local && Next.Privilege > Level::User &&
          To.Steps.size() > 1)
        continue;
      if (llvm::none_of(To.Gates, [&](const Gate &Shown) {
            std::string_view Kind = Calls.text(Next.Kind);
            bool SaysTheSame =
                (Shown.File == Next.File && Shown.Line == Next.Line) ||
                (Kind == "hardware" && Shown.Detail == Next.Detail) ||
                (Kind == "file_mode" && Next.Privilege > Level::User);
            return SaysTheSame && Shown.Kind == Next.Kind &&
                   Shown.Privilege >= Next.Privilege;
          }))
        To.Gates.push_back(Next);
    }
  }

  Path describe(const Candidate &One) const {
    const RouteLabel &End = One.End;
    Path Route{End.Through,        End.Syscall,    End.Who,
               End.Asks.Privilege, End.Asks.Setup, End.detours()};
    for (uint32_t Id : One.Edges) {
      const RouteEdge &Edge = Map.Edges[Id];
      // Shared code in between was reached by way of some other file.
      if (Edge.has(RouteEdge::NamesFile))
        std::erase_if(Route.Gates, [&](const Gate &Shown) {
          return Calls.text(Shown.Kind) == "file_mode" &&
                 Shown.Privilege == Level::User;
        });
      if (Edge.Kind != EdgeKind::Command) {
        if (!Route.Steps.empty())
          Route.Steps.back().Line = Edge.Line;
        FunctionId In = Map.Contexts[Edge.To].Function;
        Route.Steps.push_back(
            {In, Calls[In].Line, edgeName(Edge.Kind), Edge.Installed});
      }
      addGates(Edge.Gates, Route);
    }
    addGates(Targets.at(Map.Edges[End.Edge].To), Route);
    Route.Steps.back().Line = Query.Line ? Query.Line : Route.Steps.back().Line;
    return Route;
  }

  const Routes &Map;
  const Graph &Calls;
  const PathQuery &Query;
  /// The contexts in which the line is live, with the gates that guard it.
  std::map<ContextId, GateSetId> Targets;
  std::vector<Candidate> Found;
};

} // namespace

PathAnswer findPathsIn(const Routes &Map, const Graph &Calls,
                       const PathQuery &Query) {
  return PathFinder(Map, Calls, Query).run();
}

} // namespace kreach
