// A pointer that is followed after a call, in the same function, frees it,
// drops a reference to it or hands it off.
#include "Detector.h"

namespace kreach::detectors {
namespace {

void checkUsesAfterRelease(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Release &Gone : In.Does.Releases) {
    const Node &Call = Code[Gone.Call];
    AccessPath Object = pathOf(Code, Gone.Object);
    auto IsUse = [&](const Node &At) {
      return pathOf(Code, dereferenced(Code, At)) == Object;
    };
    // After `if (refcount_dec_and_test(...))` the caller is the last owner. A
    // function that takes a reference of its own has another to spare.
    if (!Object || (Gone.How == Drop::Put && Call.Form != Shape::Void) ||
        llvm::none_of(Code.Nodes, IsUse) || references(In.Flow, Code, Object) ||
        dropsTimersReference(In.Flow, Code, Gone))
      continue;
    const Node *Use = In.pathsAfter(Gone.Call)
                          .assumeValid(Gone.Object)
                          .find([&](const Node &At, auto &) {
                            bool GetsItBack = Gone.How != Drop::Free &&
                                              At.is(NodeKind::Call) &&
                                              In.Api[At.Name].Waits;
                            return GetsItBack || &At == &Call ||
                                           redefines(Code, At, Gone.Object)
                                       ? Visit::End
                                   : IsUse(At) ? Visit::Found
                                               : Visit::GoOn;
                          });
    if (!Use)
      continue;
    std::string Used =
        fmt::format("{} is {}", In.spelled(Code.idOf(*Use)),
                    Use->has(Node::Written) ? "written" : "read");
    In.report(Gone.How == Drop::Free  ? "use-after-free"
              : Gone.How == Drop::Put ? "use-after-put"
                                      : "use-after-handoff",
              Use->Line, Used + " after " + In.describe(Gone))
        .step(Call.Line, In.describe(Gone))
        .step(Use->Line, Used)
        .Checked = Gone.Delayed;
  }
}

} // namespace

const Detector UseAfterRelease{
    {{"use-after-free", "lifetime",
      "an object is used after a call that frees it", 3, 3},
     {"use-after-put", "lifetime",
      "an object is used after a reference to it is dropped", 9, 10},
     {"use-after-handoff", "lifetime",
      "an object is used after it is handed to its next owner"}},
    checkUsesAfterRelease};

} // namespace kreach::detectors
