// A pointer into a packet's bytes that is followed after a call which may have
// put those bytes into new memory.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// From the node \p Start, or from the entry for None.
void followIntoBuffer(FunctionCheck &In, NodeId Start, NodeId Variable,
                      NodeId Buffer) {
  const Body &Code = In.Code;
  AccessPath Pointer = pathOf(Code, Variable), Object = pathOf(Code, Buffer);
  NodeId Move = None;
  const Node *Use = In.pathsAfter(Start).assumeValid(Variable).find(
      [&](const Node &At, PathWalk::Path &On) {
        // `p += n` stays in the same memory.
        bool Advances = At.is(NodeKind::Assign) &&
                        pathOf(Code, basePointer(Code, At.B)) == Pointer;
        if ((redefines(Code, At, Variable) && !Advances) ||
            (On.Mark == None && redefines(Code, At, Buffer)))
          return Visit::End;
        Move = On.Mark;
        if (Move != None && (follows(In.Flow, Code, At, Pointer) ||
                             (At.is(NodeKind::Call) &&
                              escapesAt(In.Flow, Code, At, Code[Variable].A))))
          return Visit::Found;
        if (Move == None && movesBytes(In.Flow, Code, At, Object))
          On.Mark = Code.idOf(At);
        return Visit::GoOn;
      });
  if (!Use)
    return;
  std::string Name = In.spelled(Variable), Owner = In.spelled(Buffer);
  std::string Moves = fmt::format("{} may move the bytes of {}",
                                  In.calledName(Code[Move]), Owner);
  In.report("stale-pointer", Use->Line, "{} is followed after {}", Name, Moves)
      .step(Start == None ? Code.Line : Code[Start].Line,
            fmt::format("{} points into {}", Name, Owner))
      .step(Code[Move].Line, Moves)
      .step(Use->Line, Name + " is followed, and was not loaded again");
}

/// A function that is given a packet and one of its headers.
void checkHeaderParameters(FunctionCheck &In) {
  const Body &Code = In.Code;
  auto FirstUse = [&](uint32_t Number) {
    auto Found = llvm::find_if(Code.Nodes, [&](const Node &At) {
      return At.is(NodeKind::Local) && At.A == Number;
    });
    return Found == Code.Nodes.end() ? None : Code.idOf(*Found);
  };
  uint32_t Moved = std::countr_zero(In.Does.Buffers.Moves);
  for (auto [Number, Given] : llvm::enumerate(In.Does.Untrusted.Parameters))
    if (Given.Contents && Code.Locals[Number].Form == Shape::Pointer &&
        In.Api.data(Code.Locals[Number].Type).Untrusted && Number != Moved &&
        FirstUse(Moved) != None && FirstUse(Number) != None)
      followIntoBuffer(In, None, FirstUse(Number), FirstUse(Moved));
}

void checkBufferPointers(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (llvm::none_of(Code.Nodes, [&](const Node &At) {
        return At.is(NodeKind::Call) &&
               (In.Api[At.Name].MovesBytes ||
                In.Flow.summaryOf(Code, At).Buffers.Moves);
      }))
    return;
  BufferPointers Pointers(In.Flow, Code);
  checkHeaderParameters(In);
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        !Code[At.A].Macro && Code.Locals[Code[At.A].A].Name)
      if (NodeId Buffer = Pointers.bufferOf(At.B); pathOf(Code, Buffer))
        followIntoBuffer(In, Code.idOf(At), At.A, Buffer);
}

} // namespace

const Detector StalePointer{
    {{"stale-pointer", "lifetime",
      "a pointer into a packet is followed after its bytes may have moved", 5,
      10}},
    checkBufferPointers};

} // namespace kreach::detectors
