#include "RouteIndexes.h"
#include "Step.h"
#include "kreach/Support/Lists.h"
#include <utility>

namespace kreach {
namespace {

/// Groups the numbers 0 to Count - 1 by key.
template <typename KeyOf, typename RangeOf>
void groupBy(uint32_t Count, size_t Keys, std::vector<uint32_t> &Ids, KeyOf Key,
             RangeOf Rows) {
  for (uint32_t Id = 0; Id < Count; ++Id)
    ++Rows(Key(Id)).Count;
  for (uint32_t K = 0, Next = 0; K < Keys; ++K) {
    Rows(K).First = Next;
    Next += std::exchange(Rows(K).Count, 0);
  }
  Ids.resize(Count);
  for (uint32_t Id = 0; Id < Count; ++Id) {
    Range &Group = Rows(Key(Id));
    Ids[Group.First + Group.Count++] = Id;
  }
}

/// Marks the contexts from which a group's dispatcher is a few plain calls
/// away.
void markGroups(RouteDraft &Out) {
  constexpr unsigned LongestApproach = 24;
  std::vector<std::pair<ContextId, SyscallGroupSet>> Frontier;
  auto Mark = [&](ContextId Id, SyscallGroupSet Groups) {
    if (SyscallGroupSet New = Groups & ~Out.Contexts[Id].Groups) {
      Out.Contexts[Id].Groups |= New;
      Frontier.emplace_back(Id, New);
    }
  };
  for (const RouteEdge &Edge : Out.Edges)
    if (Edge.From != None)
      Mark(Edge.From, groupBit(Edge.SyscallGroup));
  for (unsigned Step = 0; Step < LongestApproach; ++Step)
    for (auto [Id, Groups] : std::exchange(Frontier, {}))
      for (uint32_t Incoming : Table(Out.Incoming)[Out.Contexts[Id].Incoming])
        if (const RouteEdge &Edge = Out.Edges[Incoming];
            Edge.From != None && !Edge.has(RouteEdge::Detour) &&
            !leavesSyscall(Out, Edge))
          Mark(Edge.From, Groups);
}

/// Marks how far each context is from a step that only some owners can take.
void markDispatches(RouteDraft &Out) {
  std::vector<ContextId> Frontier;
  auto Mark = [&](const RouteEdge &Edge, uint8_t Distance) {
    if (Edge.From == None || Edge.Doubt || Edge.has(RouteEdge::Boundary) ||
        Out.Contexts[Edge.From].ToDispatch <= Distance)
      return;
    Out.Contexts[Edge.From].ToDispatch = Distance;
    Frontier.push_back(Edge.From);
  };
  for (const RouteEdge &Edge : Out.Edges)
    if (Edge.From != None && Edge.Owner != Anyone &&
        Edge.Owner != Out.Contexts[Edge.From].Component &&
        !Out.Components[Edge.Owner].IsCore)
      Mark(Edge, 0);
  while (!Frontier.empty())
    for (ContextId Id : std::exchange(Frontier, {})) {
      const Context &To = Out.Contexts[Id];
      if (To.ToDispatch < LongestAway)
        for (uint32_t Incoming : Table(Out.Incoming)[To.Incoming])
          Mark(Out.Edges[Incoming], To.ToDispatch + (To.Component != Anyone));
    }
}

} // namespace

void indexRoutes(RouteDraft &Out, size_t Functions) {
  groupBy(
      Out.Edges.size(), Out.Contexts.size(), Out.Incoming,
      [&](uint32_t Id) { return Out.Edges[Id].To; },
      [&](ContextId Id) -> Range & { return Out.Contexts[Id].Incoming; });
  Out.ContextsOf.resize(Functions);
  groupBy(
      Out.Contexts.size(), Out.ContextsOf.size(), Out.ContextIds,
      [&](ContextId Id) { return Out.Contexts[Id].Function; },
      [&](FunctionId Id) -> Range & { return Out.ContextsOf[Id]; });
  sortDistinct(Out.Brings);
  sortDistinct(Out.Given);
  markGroups(Out);
  markDispatches(Out);
}

} // namespace kreach
