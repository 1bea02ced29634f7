#include "Summaries.h"
#include "InnerGates.h"
#include "Restrictions.h"
#include "Step.h"
#include "kreach/Support/Parallel.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {

/// The handler's context, past the stubs of a syscall.
static ContextId bodyOf(const Routes &Map, ContextId Entered,
                        FunctionId Handler) {
  Table<ContextId> Own = Map.ContextIds[Map.ContextsOf[Handler]];
  return Map.Contexts[Entered].Function == Handler || Own.empty() ? Entered
                                                                  : Own[0];
}

/// An entry's privilege is the least with which one of the least doubtful paths
/// gets to its handler by it. An inferred command is the remote sender's, if
/// there is one.
void noteArrival(Entry &Way, const RouteLabel &Label) {
  std::tuple Old(Way.Doubts, Way.Who == Actor::Local),
      New(Label.Doubts, Label.Who == Actor::Local);
  if (Way.Reached && Old < New)
    return;
  bool IsFirst = !Way.Reached || New < Old;
  Way.Needs = std::min(IsFirst ? Level::Root : Way.Needs, Label.Asks.highest());
  if (!IsFirst && Way.Privilege <= Label.Asks.Privilege)
    return;
  Way.Who = Label.Who;
  Way.Inside = Way.Privilege = Label.Asks.Privilege;
  Way.Doubts = Label.Doubts;
  Way.Reached = true;
}

std::vector<Entry> summariseEntries(const Routes &Map) {
  std::vector<Entry> All(Map.Entries.begin(), Map.Entries.end());
  for (Entry &Way : All)
    Way.Reached = false;
  // By entry, the context that its best path leads to.
  std::vector<ContextId> Entered(All.size());
  for (auto [Id, Edge] : llvm::enumerate(Map.Edges)) {
    if (Edge.Through == None)
      continue;
    Entry &Way = All.at(Edge.Through);
    auto Note = [&](const std::optional<RouteLabel> &Label) {
      if (!Label || Way.Who == Actor::Boot ||
          (Edge.has(RouteEdge::InferredEntry)
               ? Label->Through != Edge.Through || Label->Doubts
               : Label->Who != Way.Who))
        return;
      std::tuple Before(Way.Reached, Way.Doubts, Way.Who, Way.Privilege);
      noteArrival(Way, *Label);
      if (Before != std::tuple(Way.Reached, Way.Doubts, Way.Who, Way.Privilege))
        Entered[Edge.Through] = Edge.To;
    };
    if (Edge.From == None)
      Note(advance(Map, {}, Id));
    else
      for (uint32_t Label : Map.labelsAt(Edge.From))
        Note(advance(Map, Map.label(Label), Id));
  }
  for (auto [Way, In] : llvm::zip(All, Entered))
    if (Way.Reached)
      for (GateId Check :
           innerGates(Map, Map.Contexts[bodyOf(Map, In, Way.Handler)]))
        Way.Inside = std::max(Way.Inside, privilegeAt(Map, Check));
  return All;
}

Access summariseFunction(const Routes &Map, const Graph &Calls, FunctionId Id) {
  std::vector<RouteLabel> Labels;
  uint8_t Floor = NoFloor;
  for (ContextId Each : Map.contextsOf(Calls, Id)) {
    Floor = std::min(Floor, Map.Floors[Each]);
    for (uint32_t Label : Map.labelsAt(Each))
      Labels.push_back(Map.label(Label));
  }
  return summarise(Labels, Floor);
}

std::vector<Access> summariseFunctions(const Routes &Map, const Graph &Calls) {
  std::vector<Access> All(Calls.Functions.size());
  std::vector<FunctionId> Firsts = Calls.firstVariants();
  inParallel(Firsts.size(), [&](size_t Row) {
    FunctionId Id = Firsts[Row];
    std::fill_n(All.begin() + Id, Calls.variantsOf(Id).Count,
                summariseFunction(Map, Calls, Id));
  });
  return All;
}

} // namespace kreach
