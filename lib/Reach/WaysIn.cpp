#include "WaysIn.h"
#include "Step.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <queue>

namespace kreach {

llvm::SetVector<ContextId>
contextsBefore(const Routes &Map, llvm::ArrayRef<ContextId> Goals, size_t Most,
               llvm::function_ref<bool(const RouteEdge &)> Counts) {
  llvm::SetVector<ContextId> Region(Goals.begin(), Goals.end());
  for (size_t Next = 0; Next < Region.size() && Region.size() < Most; ++Next)
    for (uint32_t Id : Map.Incoming[Map.Contexts[Region[Next]].Incoming])
      if (const RouteEdge &Edge = Map.Edges[Id];
          Edge.From != None && Counts(Edge))
        Region.insert(Edge.From);
  return Region;
}

static bool hasCredibleUser(const Routes &Map, uint32_t Edge) {
  const Arrivals &Here = Map.Arrived[Map.Edges[Edge].From];
  for (Range Rows : {Here.Labels, Here.Visitors})
    for (uint32_t Label : Map.labelIds(Rows))
      if (!Map.label(Label).Doubts)
        if (std::optional<RouteLabel> Next =
                advance(Map, Map.label(Label), Edge);
            Next && !Next->Doubts)
          return true;
  return false;
}

void forEachWayIn(
    const Routes &Map, llvm::ArrayRef<ContextId> Targets, WalkLimits Limits,
    llvm::function_ref<void(uint32_t, llvm::ArrayRef<RouteLabel>)> Visit) {
  // By context, the edge that leads on; None for a target.
  llvm::DenseMap<ContextId, uint32_t> Onward;
  std::vector<RouteLabel> Rest;
  Routes Near = Map;
  auto Replay = [&](uint32_t Before, uint32_t Edge) {
    Rest.clear();
    Near.Allowance = None;
    for (RouteLabel At = Before == None ? RouteLabel() : Map.label(Before);
         Edge != None; Edge = Onward.at(Map.Edges[Edge].To)) {
      std::optional<RouteLabel> Next = advance(Near, At, Edge);
      if (!Next || (Next->Doubts && !Limits.TakesDoubts))
        return;
      Next->Owner = Next->Away > LongestAway ? Stranger : Next->Owner;
      if (Rest.empty() && !Limits.TakesDoubts)
        Near.Allowance = allowanceFrom(*Next);
      Rest.push_back(At = *Next);
    }
    Visit(Before, Rest);
  };

  // By cost to the function: (cost, edge to follow).
  using Step = std::pair<uint32_t, uint32_t>;
  std::priority_queue<Step, std::vector<Step>, std::greater<>> Queue;
  auto Expand = [&](ContextId Id, uint32_t Cost) {
    for (uint32_t Each : Map.Incoming[Map.Contexts[Id].Incoming]) {
      const RouteEdge &Edge = Map.Edges[Each];
      if (Edge.To != Id)
        reportBadRow();
      if (DoubtId Why = doubtOf(Map, Edge); !Why || Limits.TakesDoubts)
        Queue.emplace(Cost + Edge.Cost + (Why ? DetourCost : 0), Each);
    }
  };
  for (ContextId Id : Targets) {
    Onward[Id] = None;
    Expand(Id, 0);
  }
  while (!Queue.empty() && Limits.Edges-- && Limits.Entries) {
    auto [Cost, Id] = Queue.top();
    Queue.pop();
    if (Cost >= DetourCost && !Limits.TakesDoubts)
      break;
    const RouteEdge &Edge = Map.Edges[Id];
    Limits.Entries -= Edge.Through != None;
    if (Edge.From == None) {
      Replay(None, Id);
    } else if (Edge.Through != None) {
      for (uint32_t Label : Map.labelsAt(Edge.From))
        Replay(Label, Id);
    } else if (!Onward.contains(Edge.From) &&
               (Limits.TakesDoubts || hasCredibleUser(Map, Id))) {
      Onward[Edge.From] = Id;
      Expand(Edge.From, Cost);
    }
  }
}

} // namespace kreach
