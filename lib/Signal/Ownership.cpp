#include "Ownership.h"
#include "PathWalker.h"
#include <algorithm>

namespace kreach::detect {
namespace {

/// The object of a modelled call, which may name it by its counter.
NodeId modelledObject(const Body &Code, const Node &Call, const Role &Is) {
  NodeId Given = argumentAt(Code, Call, Is.Object);
  if (Given == None)
    return None;
  return Is.ByCounter ? pointerTo(Code, addressed(Code, Given))
                      : bare(Code, Given);
}

/// Such a function waits to get the object back, as submit_bio_wait does.
bool usesAfterHandoff(const Body &Code, const Release &Found) {
  return Found.How == Drop::Handoff &&
         std::ranges::any_of(std::span(Code.Nodes).subspan(Found.Call),
                             [&](const Node &At) {
                               return placeKey(Code, dereferenced(Code, At)) ==
                                      placeKey(Code, Found.Object);
                             });
}

uint32_t ownParameter(const Body &Code, NodeId Object) {
  return Object == None ? None : Code.parameterOf(Object);
}

} // namespace

Ownership::Ownership(const Analysis &Whole)
    : Whole(Whole), Summaries(Whole.Calls.Functions.size()),
      Releases(Summaries.size()) {
  for (FunctionId Id : Whole.Order)
    summarise(Id);
}

Release Ownership::releaseAt(const Body &Code, const Node &At) const {
  if (!At.is(NodeKind::Call))
    return {};
  Release Found{.Call = Code.idOf(At)};
  if (const Role &Is = Whole.Roles[At.Name]; Is.Drops != Drop::No) {
    Found = {Is.Drops, Is.Delayed, Found.Call, modelledObject(Code, At, Is)};
  } else if (FunctionId Callee = Whole.calleeOf(Code, At); Callee != None) {
    const Summary &Does = Summaries[Callee];
    if (NodeId Given = argumentAt(Code, At, Does.Dropped); Given != None)
      Found = {Does.Drops, Does.Delayed, Found.Call, bare(Code, Given)};
  }
  return Found.Object == None ? Release() : Found;
}

NodeId Ownership::heldAt(const Body &Code, const Node &At) const {
  if (!At.is(NodeKind::Call))
    return None;
  if (const Role &Is = Whole.Roles[At.Name]; Is.Holds)
    return modelledObject(Code, At, Is);
  FunctionId Callee = Whole.calleeOf(Code, At);
  return Callee == None ? None : argumentAt(Code, At, Summaries[Callee].Held);
}

bool Ownership::holds(const Body &Code, Key Object) const {
  return std::ranges::any_of(Code.Nodes, [&](const Node &At) {
    return placeKey(Code, heldAt(Code, At)) == Object;
  });
}

bool Ownership::alwaysReleases(const Body &Code, uint32_t Parameter) const {
  PathWalker Paths(Whole.Roles, Code, None);
  Paths.assume(localKey(Parameter), Parameter, Positive);
  return !Paths.walk([&](const Node &At) {
    return ownParameter(Code, releaseAt(Code, At).Object) != Parameter;
  });
}

void Ownership::summarise(FunctionId Id) {
  constexpr uint32_t MaxPosition = 31;
  const Body &Code = Whole.body(Id);
  Summary &Does = Summaries[Id];
  for (const CallSite &Site : Whole.Calls.sitesIn(Id)) {
    if (Site.Kind != CallKind::Direct)
      continue;
    if (Release Found = releaseAt(Code, Code[Site.At]))
      Releases[Id].push_back(Found);
    uint32_t Held = ownParameter(Code, heldAt(Code, Code[Site.At]));
    if (Held <= MaxPosition)
      Does.Held = Position(Held);
  }
  for (const Release &Found : Releases[Id]) {
    uint32_t Parameter = ownParameter(Code, Found.Object);
    if (Parameter > MaxPosition)
      continue;
    // A get and a put in one function cancel out.
    if (Position(Parameter) == Does.Held) {
      Does.Held = -1;
      return;
    }
    if (!usesAfterHandoff(Code, Found) && alwaysReleases(Code, Parameter)) {
      Does = {Found.How, Found.Delayed, Position(Parameter), Does.Held};
      return;
    }
  }
}

bool isFresh(const Analysis &Whole, const Body &Code, NodeId Value) {
  if (Value == None)
    return false;
  const Node &Made = Code[Code.origin(Value)];
  return Made.is(NodeKind::Call) &&
         (Whole.Roles[Made.Name].Allocates ||
          Whole.text(Made.Name).find("alloc") != std::string_view::npos);
}

bool dropsTimersReference(const Analysis &Whole, const Body &Code,
                          const Release &Gone) {
  if (Gone.How != Drop::Put)
    return false;
  BlockOrder Blocks(Code);
  for (uint32_t From = Blocks.OnlyPredecessor[Code.blockOf(Gone.Call)];
       From != None; From = Blocks.OnlyPredecessor[From]) {
    NodeId Test = Code.Blocks[From].Condition;
    while (Test != None && !Code[Code.origin(Test)].is(NodeKind::Call))
      Test = Code[Code.origin(Test)].left();
    if (Test != None &&
        Whole.Roles[Code[Code.origin(Test)].Name].Arms != Arming::No)
      return true;
  }
  return false;
}

std::string_view verbFor(Drop How) {
  return How == Drop::Free  ? "frees"
         : How == Drop::Put ? "drops a reference to"
                            : "hands off";
}

bool redefines(const Body &Code, const Node &At, NodeId Object) {
  if (!At.is(NodeKind::Assign) && !At.is(NodeKind::AddressOf))
    return false;
  if (Code[At.A].is(NodeKind::Local) && bare(Code, At.A) != At.A)
    return false;
  Key Changed = placeKey(Code, At.A);
  for (NodeId Part = Object; Changed && Part != None;) {
    const Node &Place = Code[bare(Code, Part)];
    if (placeKey(Code, Part) == Changed)
      return true;
    if (Place.is(NodeKind::Index) && rootLocal(Code, Place.B) != None &&
        localKey(rootLocal(Code, Place.B)) == Changed)
      return true;
    Part = Place.isPlace() ? Place.left() : None;
  }
  return false;
}

} // namespace kreach::detect
