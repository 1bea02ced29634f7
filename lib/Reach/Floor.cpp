#include "Floor.h"
#include "Restrictions.h"
#include <llvm/ADT/STLExtras.h>
#include <utility>

namespace kreach {
namespace {

class FloorSearch {
public:
  explicit FloorSearch(const Routes &Map)
      : Map(Map), Floors(Map.Contexts.size(), NoFloor),
        Handles(Map.Providers.size()) {
    // Only a table that is handed out, and never registered or left behind, can
    // take privilege to get.
    for (const Provision &One : Map.Provisions)
      Handles.at(One.Provides) = NoFloor;
    bool HasUserNamespaces = Handles.at(Map.userNamespace()) ||
                             llvm::is_contained(Map.Given, Map.userNamespace());
    std::vector<bool> ByKernel = reachedByKernel();
    for (const Provision &One : Map.Provisions)
      if (One.Lasts || ByKernel.at(One.In))
        Handles[One.Provides] = 0;
    for (const Bringing &One : Map.Brings)
      Handles.at(One.Brought) = 0;
    for (GateSetId Set = 0; Set < Map.GateSets.size(); ++Set)
      Proven.push_back(provenBy(Set, HasUserNamespaces));
  }

  std::vector<uint8_t> run() {
    for (auto [Id, Edge] : llvm::enumerate(Map.Edges[Map.entryEdges()]))
      if (Edge.Who == Actor::Local)
        follow(Id);
    for (std::vector<ContextId> &Queue : Queues)
      while (!Queue.empty()) {
        ContextId Id = Queue.back();
        Queue.pop_back();
        visit(Id);
      }
    return std::move(Floors);
  }

private:
  uint8_t provenBy(GateSetId Set, bool HasUserNamespaces) const {
    Needs All;
    for (GateId Id : Map.gatesIn(Set))
      if (Map.Gates[Id].Is != Gate::Role::Guess)
        All = All | asksOf(Map, Id);
    return uint8_t(
        (HasUserNamespaces ? All : withoutUserNamespaces(All)).Privilege);
  }

  std::vector<bool> reachedByKernel() const {
    std::vector<bool> Reached(Map.Contexts.size());
    std::vector<uint32_t> Rest;
    for (auto [Id, Edge] : llvm::enumerate(Map.Edges[Map.entryEdges()]))
      if (Edge.Who != Actor::Local)
        Rest.push_back(Id);
    while (!Rest.empty()) {
      const RouteEdge &Edge = Map.Edges[Rest.back()];
      Rest.pop_back();
      if (Reached.at(Edge.To) || Edge.has(RouteEdge::LocalOnly))
        continue;
      Reached[Edge.To] = true;
      for (Range Edges = Map.Contexts[Edge.To].Edges; Edges.Count--;)
        Rest.push_back(Edges.First++);
    }
    return Reached;
  }

  void follow(uint32_t Id) {
    const RouteEdge &Edge = Map.Edges[Id];
    uint8_t Floor = Table(Proven)[Edge.Gates];
    if (Edge.From != None)
      Floor = std::max(Floor, Floors.at(Edge.From));
    if ((Map.Contexts[Edge.To].IsInit && !Edge.has(RouteEdge::Loads) &&
         (Edge.From == None || !Map.Contexts[Edge.From].IsInit)) ||
        llvm::any_of(Map.Limits, [&](const Restrictions *Limit) {
          return Limit->refusal(Map, {}, Id);
        }))
      return;
    if (Edge.has(RouteEdge::NeedsHandle) && Edge.Requires != None &&
        Handles.at(Edge.Requires) > Floor) {
      Waiting[Edge.Requires].push_back(Id);
      Floor = std::min(Handles[Edge.Requires], uint8_t(Level::Root));
    }
    if (Floor < Floors[Edge.To])
      Queues[Floors[Edge.To] = Floor].push_back(Edge.To);
  }

  void visit(ContextId Id) {
    for (Range Edges = Map.Contexts[Id].Edges; Edges.Count--;)
      follow(Edges.First++);
    for (const Provision &One : Map.Provisions[Map.Contexts[Id].Provisions])
      if (uint8_t Floor = std::max(Floors[Id], Table(Proven)[One.Gates]);
          Floor < Handles[One.Provides]) {
        Handles[One.Provides] = Floor;
        for (uint32_t Edge : std::exchange(Waiting[One.Provides], {}))
          follow(Edge);
      }
  }

  const Routes &Map;
  std::vector<uint8_t> Floors;
  /// By table: the floor of getting a handle with it.
  std::vector<uint8_t> Handles;
  /// By gate set: the privilege that is certain.
  std::vector<uint8_t> Proven;
  llvm::DenseMap<PrerequisiteId, std::vector<uint32_t>> Waiting;
  /// By level.
  std::array<std::vector<ContextId>, 3> Queues;
};

} // namespace

std::vector<uint8_t> floorsOf(const Routes &Map) {
  return FloorSearch(Map).run();
}

} // namespace kreach
