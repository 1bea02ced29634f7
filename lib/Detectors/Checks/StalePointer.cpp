// A pointer into a packet's bytes that is followed after a call which may have
// put those bytes into new memory.
#include "Detector.h"

namespace kreach::detectors {
namespace {

void followIntoBuffer(FunctionCheck &In, const Node &Assign, NodeId Buffer) {
  const Body &Code = In.Code;
  AccessPath Pointer = pathOf(Code, Assign.A), Object = pathOf(Code, Buffer);
  NodeId Move = None;
  const Node *Use =
      In.pathsAfter(Code.idOf(Assign))
          .assumeValid(Assign.A)
          .find([&](const Node &At, PathWalk::Path &On) {
            // `p += n` stays in the same memory.
            bool Advances = At.is(NodeKind::Assign) &&
                            pathOf(Code, basePointer(Code, At.B)) == Pointer;
            if ((redefines(Code, At, Assign.A) && !Advances) ||
                (On.Mark == None && redefines(Code, At, Buffer)))
              return Visit::End;
            Move = On.Mark;
            if (Move != None &&
                (follows(In.Flow, Code, At, Pointer) ||
                 (At.is(NodeKind::Call) &&
                  escapesAt(In.Flow, Code, At, Code[Assign.A].A))))
              return Visit::Found;
            if (Move == None && movesBytes(In.Flow, Code, At, Object))
              On.Mark = Code.idOf(At);
            return Visit::GoOn;
          });
  if (!Use)
    return;
  std::string Name = In.spelled(Assign.A), Owner = In.spelled(Buffer);
  std::string Moves = fmt::format("{} may move the bytes of {}",
                                  In.calledName(Code[Move]), Owner);
  In.report("stale-pointer", Use->Line, "{} is followed after {}", Name, Moves)
      .step(Assign.Line, fmt::format("{} points into {}", Name, Owner))
      .step(Code[Move].Line, Moves)
      .step(Use->Line, Name + " is followed, and was not loaded again");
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
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        !Code[At.A].Macro && Code.Locals[Code[At.A].A].Name)
      if (NodeId Buffer = Pointers.bufferOf(At.B); pathOf(Code, Buffer))
        followIntoBuffer(In, At, Buffer);
}

} // namespace

const Detector StalePointer{
    {{"stale-pointer", "lifetime",
      "a pointer into a packet is followed after its bytes may have moved", 5,
      10}},
    checkBufferPointers};

} // namespace kreach::detectors
