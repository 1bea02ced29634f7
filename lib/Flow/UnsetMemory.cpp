#include "kreach/Flow/UnsetMemory.h"
#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

uint32_t wholeObject(const Body &Code, NodeId Pointer) {
  if (Pointer == None)
    return None;
  NodeId Place = addressed(Code, Pointer);
  const Node &At = Code[Place == None ? bare(Code, Pointer) : Place];
  return At.is(NodeKind::Local) ? At.A : None;
}

UnsetMemory::UnsetMemory(const ProgramFlow &Flow, FunctionId Id)
    : Flow(Flow), Code(Flow.body(Id)) {
  State Start{llvm::BitVector(Code.Locals.size())};
  Start.MayBeUnset.set(Code.Parameters, Code.Locals.size());
  Solved = solve(Code, *this, Start);
  if (!Solved.Converged)
    Flow.Budgets.note(Id, Budget::Passes);
}

bool UnsetMemory::startsUnset(uint32_t Local) const {
  if (Local == None || Local < Code.Parameters)
    return false;
  const kreach::Local &Object = Code.Locals[Local];
  if (Object.Form != Shape::Pointer)
    return Object.Form >= Shape::Record;
  NodeId Made = Code.origin(Object.Definition);
  return Made != None && Code[Made].is(NodeKind::Call) &&
         Flow.Api[Code[Made].Name].Allocates &&
         !Flow.Api.zeroes(Code, Code[Made]);
}

void UnsetMemory::apply(const Node &At, State &Now) const {
  auto Touch = [&](NodeId Place) {
    uint32_t Object = rootLocal(Code, Place);
    if (!startsUnset(Object))
      return;
    Symbol Outermost = 0;
    for (; Place != None; Place = Code[bare(Code, Place)].left())
      if (const Node &Part = Code[bare(Code, Place)]; Part.is(NodeKind::Member))
        Outermost = Part.Name;
    Now.Touched.emplace(Object, Outermost);
  };
  auto Lend = [&](NodeId Value) {
    if (!Code[Value].isInteger())
      Touch(Value);
  };
  if (At.is(NodeKind::Assign)) {
    const Node &Place = Code[At.A];
    if (Place.is(NodeKind::Local))
      Now.MayBeUnset.reset(Place.A);
    if (!Place.is(NodeKind::Local) || Place.Form >= Shape::Record)
      Touch(At.A);
    if (changedBy(Code, At) != None)
      Lend(At.B);
  } else if (At.is(NodeKind::Call)) {
    const CallRole &Is = Flow.Api[At.Name];
    if (uint32_t Filled = wholeObject(Code, Code.argument(At, Is.To));
        Filled != None && Is.Copies == Transfer::Fill)
      Now.Touched.emplace(Filled, None);
    if (Is.Copies != Transfer::ToUser && Is.Drops == Drop::No)
      std::ranges::for_each(Code.arguments(At), Lend);
  }
}

void UnsetMemory::transfer(const Node &At, State &Now) {
  if (At.is(NodeKind::Local) && At.has(Node::Read) && Now.MayBeUnset[At.A] &&
      At.Form < Shape::Record && !Code.Locals[At.A].AddressTaken)
    Reads.push_back(Code.idOf(At));
  apply(At, Now);
}

bool UnsetMemory::join(State &Into, const State &From) {
  bool Grows = From.MayBeUnset.test(Into.MayBeUnset);
  Into.MayBeUnset |= From.MayBeUnset;
  for (auto Part : From.Touched)
    Grows |= Into.Touched.insert(Part).second;
  return Grows;
}

UnsetMemory::State UnsetMemory::before(NodeId At) const {
  uint32_t In = Code.blockOf(At);
  State Now =
      Solved.Entries[In].value_or(State{llvm::BitVector(Code.Locals.size())});
  for (NodeId Next = Code.Blocks[In].Nodes.First; Next < At; ++Next)
    apply(Code[Next], Now);
  return Now;
}

} // namespace kreach::flow
