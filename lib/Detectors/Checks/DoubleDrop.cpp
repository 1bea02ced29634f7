// One path that frees the same pointer twice, or drops two references to it in
// a function that takes none.
#include "Detector.h"

namespace kreach::detectors {
namespace {

/// True if the pointer comes from a call that gives one reference. Any other
/// object may have a second, for the list that it is on.
bool hasOneReference(const FunctionCheck &In, NodeId Object) {
  return llvm::any_of(In.Code.Nodes, [&](const Node &At) {
    return At.is(NodeKind::Assign) && In.Api[In.Code[At.B].Name].Owned &&
           pathOf(In.Code, At.A) == pathOf(In.Code, Object);
  });
}

void checkDrops(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Release &First : In.Does.Releases) {
    const Node &Call = Code[First.Call];
    AccessPath Object = pathOf(Code, First.Object);
    // Two different puts usually drop two different counts.
    auto IsSecond = [&](const Release &Other) {
      return Other && Other.Call > First.Call &&
             pathOf(Code, Other.Object) == Object &&
             (First.How != Drop::Put || Code[Other.Call].Name == Call.Name) &&
             !dropsTimersReference(In.Flow, Code, Other);
    };
    if (!Object || llvm::none_of(In.Does.Releases, IsSecond) ||
        In.Api[Call.Name].ByCounter || references(In.Flow, Code, Object) ||
        dropsTimersReference(In.Flow, Code, First))
      continue;
    const Node *Second = In.pathsAfter(First.Call)
                             .assumeValid(First.Object)
                             .find([&](const Node &At, auto &) {
                               // A loop that goes round again usually moves on
                               // to another object.
                               return Code.idOf(At) <= First.Call ||
                                              redefines(Code, At, First.Object)
                                          ? Visit::End
                                      : IsSecond(releaseAt(In.Flow, Code, At))
                                          ? Visit::Found
                                          : Visit::GoOn;
                             });
    if (!Second)
      continue;
    std::string Again = In.describe(releaseAt(In.Flow, Code, *Second));
    In.report("double-drop", Second->Line, "{} after {} at line {}", Again,
              In.calledName(Call), Call.Line)
        .step(Call.Line, In.describe(First))
        .step(Second->Line, Again)
        .Checked = First.How == Drop::Put && !hasOneReference(In, First.Object);
  }
}

} // namespace

const Detector DoubleDrop{
    {{"double-drop", "lifetime",
      "one path frees or drops the same object twice", 2, 5}},
    checkDrops};

} // namespace kreach::detectors
