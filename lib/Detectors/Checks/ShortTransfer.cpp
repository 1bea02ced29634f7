// A call says how many bytes it has put into a buffer that was not zeroed. The
// function tests that only for an error, and then reads the buffer.
#include "Outcomes.h"
#include "kreach/Flow/UnsetMemory.h"

namespace kreach::detectors {
namespace {

void followTransfer(FunctionCheck &In, const Node &Call, uint32_t Buffer) {
  const Body &Code = In.Code;
  const Node *Keeper = keeperOf(Code, Call);
  AccessPath Count = Keeper ? pathOf(Code, Keeper->A) : 0;
  PathWalk Paths = In.pathsAfter(Code.idOf(Keeper ? *Keeper : Call));
  if (Keeper)
    Paths.assume(Keeper->A, ValueRange::exactly(0));
  const Node *Read = Paths.find([&](const Node &At, auto &) {
    bool IsCall = At.is(NodeKind::Call);
    NodeId From = IsCall ? Code.argument(At, In.Api[At.Name].From) : None;
    if (IsCall ? &At == &Call ||
                     (From != None &&
                      dependsOn(Code, Code.argument(At, In.Api[At.Name].Length),
                                Count))
        : At.isComparison()
            ? constantAt(Code, At.B) != 0 &&
                  (dependsOn(Code, At.A, Count) ||
                   dependsOn(Code, At.B, Count) ||
                   Code.origin(At.A) == Code.idOf(Call))
            : At.has(Node::Written) && rootLocal(Code, Code.idOf(At)) == Buffer)
      return Visit::End;
    return (IsCall ? rootLocal(Code, From) == Buffer
                   : At.has(Node::Read) && !At.is(NodeKind::Local) &&
                         rootLocal(Code, Code.idOf(At)) == Buffer)
               ? Visit::Found
               : Visit::GoOn;
  });
  // What the function has set itself is on its way out.
  if (!Read ||
      llvm::any_of(llvm::ArrayRef(Code.Nodes).take_front(Code.idOf(Call)),
                   [&](const Node &At) {
                     return At.has(Node::Written) && !At.is(NodeKind::Local) &&
                            rootLocal(Code, Code.idOf(At)) == Buffer;
                   }))
    return;
  std::string_view Name = In.text(Code.Locals[Buffer].Name);
  In.report("short-transfer", Read->Line,
            "{} is read although {} may have filled less of it, or none", Name,
            In.calledName(Call))
      .step(Code.Locals[Buffer].Line, fmt::format("{} is never zeroed", Name))
      .step(Call.Line, "its count is not compared with what was asked for")
      .step(Read->Line, fmt::format("{} is read", Name));
}

void checkTransfers(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Node &At : Code.Nodes) {
    uint32_t Buffer =
        At.is(NodeKind::Call)
            ? wholeObject(Code, Code.argument(At, In.Api[At.Name].Transferred))
            : None;
    if (Buffer == None)
      continue;
    if (UnsetMemory Memory(In.Flow, In.Id);
        Memory.startsUnset(Buffer) &&
        !Memory.isCleared(Memory.before(Code.idOf(At)), Buffer))
      followTransfer(In, At, Buffer);
  }
}

} // namespace

const Detector ShortTransfer{
    {{"short-transfer", "disclosure",
      "a buffer is read although a transfer may have filled only part of it",
      12, 12}},
    checkTransfers};

} // namespace kreach::detectors
