#include "Floor.h"

namespace kreach {
namespace {

class FloorSearch {
public:
  FloorSearch(RoutePool &Pool, const Prerequisites &Needed)
      : Pool(Pool), Out(Pool.Out), Needed(Needed), Handles(Needed.size()),
        Waiting(Needed.size()) {
    // Only a table that is handed out, and never registered or left behind, can
    // take privilege to get.
    for (const Provision &One : Needed.Provisions)
      Handles[One.Provides] = Context::NoFloor;
    std::vector<bool> ByKernel = reachedByKernel();
    for (const Provision &One : Needed.Provisions)
      if (One.Lasts || ByKernel[One.In])
        Handles[One.Provides] = 0;
    for (const auto &[Id, Others] : Needed.Brings)
      for (PrerequisiteId Other : Others)
        Handles[Other] = 0;
  }

  void run() {
    for (uint32_t Id = 0; Id < Out.Edges.size() && Out.Edges[Id].From == None;
         ++Id)
      if (Out.Edges[Id].Who == Actor::Local)
        follow(Id);
    for (std::vector<ContextId> &Queue : Queues)
      while (!Queue.empty()) {
        ContextId Id = Queue.back();
        Queue.pop_back();
        visit(Id);
      }
  }

private:
  std::vector<bool> reachedByKernel() const {
    std::vector<bool> Reached(Out.Contexts.size());
    std::vector<uint32_t> Rest;
    for (uint32_t Id = 0; Id < Out.Edges.size() && Out.Edges[Id].From == None;
         ++Id)
      if (Out.Edges[Id].Who != Actor::Local)
        Rest.push_back(Id);
    while (!Rest.empty()) {
      const RouteEdge &Edge = Out.Edges[Rest.back()];
      Rest.pop_back();
      if (Reached[Edge.To] || Edge.has(RouteEdge::LocalOnly))
        continue;
      Reached[Edge.To] = true;
      for (Range Edges = Out.Contexts[Edge.To].Edges; Edges.Count--;)
        Rest.push_back(Edges.First++);
    }
    return Reached;
  }

  void follow(uint32_t Id) {
    const RouteEdge &Edge = Out.Edges[Id];
    Context &To = Out.Contexts[Edge.To];
    auto Floor = uint8_t(Pool.provenBy(Edge.Gates));
    if (Edge.From != None)
      Floor = std::max(Floor, Out.Contexts[Edge.From].Floor);
    if (To.IsInit && !Edge.has(RouteEdge::Loads) &&
        (Edge.From == None || !Out.Contexts[Edge.From].IsInit))
      return;
    if (auto [Table, IsHandle] = Needed.Requirements[Id];
        IsHandle && Table != None && Handles[Table] > Floor) {
      Waiting[Table].push_back(Id);
      Floor = std::min(Handles[Table], uint8_t(Level::Root));
    }
    if (Floor < To.Floor)
      Queues[To.Floor = Floor].push_back(Edge.To);
  }

  void visit(ContextId Id) {
    for (Range Edges = Out.Contexts[Id].Edges; Edges.Count--;)
      follow(Edges.First++);
    for (const Provision &One :
         std::ranges::equal_range(Needed.Provisions, Id, {}, &Provision::In))
      if (uint8_t Floor = std::max(Out.Contexts[Id].Floor,
                                   uint8_t(Pool.provenBy(One.Gates)));
          Floor < Handles[One.Provides]) {
        Handles[One.Provides] = Floor;
        for (uint32_t Edge : std::exchange(Waiting[One.Provides], {}))
          follow(Edge);
      }
  }

  RoutePool &Pool;
  RouteDraft &Out;
  const Prerequisites &Needed;
  /// By table: the floor of getting a handle with it.
  std::vector<uint8_t> Handles;
  std::vector<std::vector<uint32_t>> Waiting;
  /// By level.
  std::array<std::vector<ContextId>, 3> Queues;
};

} // namespace

void markFloors(RoutePool &Pool, const Prerequisites &Needed) {
  FloorSearch(Pool, Needed).run();
}

} // namespace kreach
