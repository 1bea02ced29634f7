// A path to an error return from an allocation, from a lookup that takes a
// reference, or from taking a reference that another path drops. On that path
// the pointer is not released, stored, returned or passed to a function that
// may keep it.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// Follows \p Pointer, which \p Call gave or took a reference to, from \p
/// Start.
void followAcquired(FunctionCheck &In, NodeId Start, NodeId Pointer,
                    const Node &Call) {
  const Body &Code = In.Code;
  PathWalk Paths = In.pathsAfter(Start).assumeValid(Pointer);
  Paths.NonZeroIsError = true;
  uint32_t Branch = 0;
  const Node *Exit = Paths.find([&](const Node &At, PathWalk::Path &On) {
    if (redefines(Code, At, Pointer) ||
        escapesAt(In.Flow, Code, At, Code[Pointer].A))
      return Visit::End;
    Branch = On.BranchLine;
    return Paths.returnsError(At, On) ? Visit::Found : Visit::GoOn;
  });
  if (!Exit)
    return;
  std::string Name = In.spelled(Pointer);
  Finding &Found = In.report("error-leak", Exit->Line,
                             "an error is returned, and {} from {} at line {} "
                             "is not released",
                             Name, In.calledName(Call), Call.Line)
                       .step(Call.Line, fmt::format("{} gives {}",
                                                    In.calledName(Call), Name));
  if (Branch)
    Found.step(Branch, "the last branch on the way");
  // A reference is often taken for some other object, which then drops it.
  Found.step(Exit->Line, "returns an error").Checked =
      In.Api[Call.Name].Holds && !In.Api[Call.Name].Owned;
}

bool isPlainVariable(const Body &Code, NodeId Id) {
  return Id != None && Code[Id].is(NodeKind::Local) && !Code[Id].Macro &&
         Code.Locals[Code[Id].A].Name && !Code.Locals[Code[Id].A].AddressTaken;
}

void checkAcquisitions(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (!In.Does.RunsAfterBoot)
    return;
  for (const Node &At : Code.Nodes) {
    // A call with a result may have failed to take its reference.
    if (NodeId Held = referencedAt(In.Flow, Code, At);
        isPlainVariable(Code, Held) && At.Form == Shape::Void &&
        In.Api[At.Name].Holds &&
        llvm::any_of(In.Does.Releases, [&](const Release &Gone) {
          return Gone.Call > Held &&
                 pathOf(Code, Gone.Object) == pathOf(Code, Held);
        }))
      followAcquired(In, Code.idOf(At), Held, At);
    if (!At.is(NodeKind::Assign) || !isPlainVariable(Code, At.A) ||
        Code[At.B].is(NodeKind::Assign) ||
        (Code[At.B].is(NodeKind::Local) && !Code[At.B].Macro))
      continue;
    if (const Node &Value = Code[Code.origin(At.B)];
        Value.is(NodeKind::Call) && In.Api[Value.Name].Owned)
      followAcquired(In, Code.idOf(At), At.A, Value);
  }
}

} // namespace

const Detector ErrorLeak{
    {{"error-leak", "lifetime",
      "an error path neither releases nor hands on what the function "
      "acquired",
      1, 4}},
    checkAcquisitions};

} // namespace kreach::detectors
