#include "kreach/Flow/ProgramFlow.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {

BufferPointers::BufferPointers(const ProgramFlow &Flow, const Body &Code)
    : Flow(Flow), Code(Code), Buffers(Code.Locals.size(), None) {
  for (const Node &At : Code.Nodes)
    if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Local) &&
        Code[At.A].Form == Shape::Pointer && Buffers[Code[At.A].A] == None)
      Buffers[Code[At.A].A] = bufferOf(At.B);
}

NodeId BufferPointers::bufferOf(NodeId Pointer) const {
  NodeId Base = basePointer(Code, Pointer);
  if (Base == None || Code[Base].Form != Shape::Pointer)
    return None;
  const Node &At = Code[Base];
  if (At.is(NodeKind::Local))
    return Buffers[At.A];
  if (At.is(NodeKind::Member))
    return Flow.Api.data(At.Name).Buffer == BufferPart::Start ||
                   Flow.Api.data(At.Name).Buffer == BufferPart::Memory
               ? bare(Code, At.A)
               : None;
  if (!At.is(NodeKind::Call))
    return None;
  NodeId Given = Code.argument(At, Flow.summaryOf(Code, At).Buffers.PointsInto);
  return Given == None ? None : bare(Code, Given);
}

bool movesBytes(const ProgramFlow &Flow, const Body &Code, const Node &At,
                AccessPath Buffer) {
  if (At.is(NodeKind::Call))
    for (uint32_t Rest = Flow.summaryOf(Code, At).Buffers.Moves |
                         Flow.Api[At.Name].MovesBytes;
         Rest; Rest &= Rest - 1)
      if (pathOf(Code, Code.argument(At, std::countr_zero(Rest))) == Buffer)
        return true;
  return false;
}

BufferSummary summariseBuffers(const ProgramFlow &Flow, const Body &Code) {
  BufferSummary Does;
  auto ParameterAt = [&](NodeId Buffer) {
    const Node *At = Buffer == None ? nullptr : &Code[bare(Code, Buffer)];
    return At && At->is(NodeKind::Local) &&
                   At->A < std::min(Code.Parameters, 32U)
               ? Position(At->A)
               : Position(-1);
  };
  auto Note = [&](uint32_t &Set, NodeId Buffer) {
    if (Position Number = ParameterAt(Buffer); Number >= 0)
      Set |= 1U << Number;
  };
  std::optional<BufferPointers> Pointers;
  for (const Node &At : Code.Nodes) {
    if (At.is(NodeKind::Member)) {
      BufferPart Part = Flow.Api.data(At.Name).Buffer;
      if (Part == BufferPart::Length || Part == BufferPart::Extent)
        Note(Does.Measures, At.A);
      else if (Part == BufferPart::Start && At.has(Node::Written))
        Note(Does.Shifts, At.A);
    } else if (At.is(NodeKind::Call)) {
      BufferSummary Callee = Flow.summaryOf(Code, At).Buffers;
      Callee.Moves |= Flow.Api[At.Name].MovesBytes;
      for (auto Set : {&BufferSummary::Measures, &BufferSummary::Shifts,
                       &BufferSummary::Moves})
        for (uint32_t Rest = Callee.*Set; Rest; Rest &= Rest - 1)
          Note(Does.*Set, Code.argument(At, std::countr_zero(Rest)));
    } else if (At.is(NodeKind::Return) && At.A != None &&
               Code[At.A].Form == Shape::Pointer && Does.PointsInto < 0) {
      if (!Pointers)
        Pointers.emplace(Flow, Code);
      Does.PointsInto = ParameterAt(Pointers->bufferOf(At.A));
      Does.AtStart = Flow.Api.data(Code[bare(Code, At.A)].Name).Buffer ==
                     BufferPart::Start;
    }
  }
  // What a function does to its own copy of a buffer is nothing to its caller.
  for (uint32_t Number = 0; Number < std::min(Code.Parameters, 32U); ++Number)
    if (Code.Locals[Number].Assigned || Flow.Api[Code.Name].KeepsBytes)
      Does.Moves &= ~(1U << Number);
  return Does;
}

} // namespace kreach::flow
