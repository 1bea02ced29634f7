#include "InnerGates.h"
#include "Restrictions.h"
#include <map>
#include <set>

namespace kreach {

static std::vector<GateId> ownGates(const Routes &Map, const Context &In) {
  // Its work is its calls, apart from those that the check itself makes.
  std::map<GateId, unsigned> Guarded;
  uint32_t FirstGuarded = None;
  for (const RouteEdge &Edge : Map.Edges[In.Edges])
    for (const LineGates &Lines : Map.Lines[In.Lines])
      if (Lines.Line <= Edge.Line && Edge.Line <= Lines.EndLine &&
          Lines.Gates != None) {
        for (GateId Id : Map.gatesIn(Lines.Gates))
          if (asksOf(Map, Id).Privilege > Level::User) {
            ++Guarded[Id];
            FirstGuarded = std::min(FirstGuarded, Edge.Line);
          }
        break;
      }
  constexpr unsigned MostCallsBefore = 4;
  unsigned Before = 0, After = 0;
  for (const RouteEdge &Edge : Map.Edges[In.Edges])
    if (Map.Contexts[Edge.To].Component != Anyone && Edge.Line)
      ++(Edge.Line < FirstGuarded ? Before : After);
  std::vector<GateId> Found;
  for (auto [Id, Calls] : Guarded)
    if (After && Calls >= After && Before <= MostCallsBefore)
      Found.push_back(Id);
  return Found;
}

std::vector<GateId> innerGates(const Routes &Map, const Context &In) {
  // A function that only hands over has the checks of the one that it calls.
  constexpr unsigned MostHandOvers = 3;
  const Context *Next = &In;
  for (unsigned Step = 0; Step <= MostHandOvers; ++Step) {
    if (std::vector<GateId> Found = ownGates(Map, *Next); !Found.empty())
      return Found;
    std::set<ContextId> Callees;
    for (const RouteEdge &Edge : Map.Edges[Next->Edges])
      if (ComponentId Of = Map.Contexts[Edge.To].Component;
          Of != Anyone && (Of == Next->Component || !Map.Components[Of].IsCore))
        Callees.insert(Edge.To);
    if (Callees.size() != 1)
      break;
    Next = &Map.Contexts[*Callees.begin()];
  }
  return {};
}

Level privilegeAt(const Routes &Map, GateId Id) {
  return onMachine(Map, asksOf(Map, Id)).Privilege;
}

} // namespace kreach
