// `kfree(obj->field)` on a path that returns an error with the field still set
// and the caller's object still alive. The caller's clean-up may free it again.
#include "Detector.h"

namespace kreach::detectors {
namespace {

void checkFreedFields(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Release &Gone : In.Does.Releases) {
    NodeId Owner = pointerTo(Code, Gone.Object);
    if (Gone.How != Drop::Free || !Code[Gone.Object].is(NodeKind::Member) ||
        !In.Does.RunsAfterBoot || Owner == None ||
        Code.parameterOf(Owner) == None)
      continue;
    PathWalk Paths = In.pathsAfter(Gone.Call);
    const Node *Exit = Paths.find([&](const Node &At, PathWalk::Path &On) {
      bool OwnerEnds = pathOf(Code, releaseAt(In.Flow, Code, At).Object) ==
                       pathOf(Code, Owner);
      bool IsWiped =
          At.is(NodeKind::Call) && In.Api[At.Name].Copies == Transfer::Fill;
      return OwnerEnds || IsWiped || redefines(Code, At, Gone.Object)
                 ? Visit::End
             : Paths.returnsError(At, On) ? Visit::Found
                                          : Visit::GoOn;
    });
    if (!Exit)
      continue;
    uint32_t Line = Code[Gone.Call].Line;
    In.report("dangling-field", Line,
              In.describe(Gone) +
                  ", and an error is returned with the field still set")
        .step(Line, In.describe(Gone))
        .step(Exit->Line, "returns an error");
  }
}

} // namespace

const Detector DanglingField{
    {{"dangling-field", "lifetime",
      "an error path frees what a field points to and leaves the field set", 10,
      10}},
    checkFreedFields};

} // namespace kreach::detectors
