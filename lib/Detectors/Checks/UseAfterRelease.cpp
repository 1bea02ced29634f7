// A pointer that is followed after a call, in the same function, frees it,
// drops a reference to it or hands it off.
#include "Detector.h"

namespace kreach::detectors {
namespace {

bool onlyPuts(const ProgramFlow &Flow, const Body &Code, const Node &Call,
              unsigned Depth = 4) {
  constexpr int MostCalls = 2;
  FunctionId Callee = Flow.calleeOf(Code, Call);
  if (Flow.Api[Call.Name].Drops != Drop::No || Callee == None)
    return true;
  const Body &Inside = Flow.body(Callee);
  return Depth > 0 &&
         llvm::count_if(Inside.Nodes,
                        [](const Node &At) { return At.is(NodeKind::Call); }) <=
             MostCalls &&
         llvm::all_of(Flow[Callee].Releases, [&](const Release &Gone) {
           return onlyPuts(Flow, Inside, Inside[Gone.Call], Depth - 1);
         });
}

/// True for a call that is given the owner of the field \p Object, and may put
/// another pointer there.
bool mayReplace(const FunctionCheck &In, const Node &At, NodeId Object) {
  AccessPath Owner = pathOf(In.Code, pointerTo(In.Code, Object));
  return Owner && At.is(NodeKind::Call) && At.Form != Shape::Void &&
         llvm::any_of(In.Code.arguments(At), [&](NodeId Given) {
           return pathOf(In.Code, Given) == Owner;
         });
}

/// A caller has its own reference to what it passes, and a function that drops
/// another one after \p Use had two. A callee that does much more than put
/// drops the reference of a registration.
bool hasAnotherReference(const FunctionCheck &In, const Release &Gone,
                         const Node &Use) {
  const Body &Code = In.Code;
  return Gone.How == Drop::Put &&
         (!onlyPuts(In.Flow, Code, Code[Gone.Call]) ||
          Code.parameterOf(Gone.Object) != None ||
          llvm::any_of(In.Does.Releases, [&](const Release &Other) {
            return Other.Call > std::max(Gone.Call, Code.idOf(Use)) &&
                   pathOf(Code, Other.Object) == pathOf(Code, Gone.Object);
          }));
}

void checkUsesAfterRelease(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Release &Gone : In.Does.Releases) {
    const Node &Call = Code[Gone.Call];
    AccessPath Object = pathOf(Code, Gone.Object);
    auto IsUse = [&](const Node &At) {
      // A second release is a double-drop.
      return follows(In.Flow, Code, At, Object) &&
             pathOf(Code, releaseAt(In.Flow, Code, At).Object) != Object;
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
                                           mayReplace(In, At, Gone.Object) ||
                                           redefines(Code, At, Gone.Object)
                                       ? Visit::End
                                   : IsUse(At) ? Visit::Found
                                               : Visit::GoOn;
                          });
    if (!Use)
      continue;
    // By the next round of a loop, something has usually refilled a field.
    bool IsRefilled = Use < &Call && !Code[Gone.Object].is(NodeKind::Local);
    std::string Used =
        Use->is(NodeKind::Call)
            ? fmt::format("{} follows {}", In.calledName(*Use),
                          In.spelled(Gone.Object))
            : fmt::format("{} is {}", In.spelled(Code.idOf(*Use)),
                          Use->has(Node::Written) ? "written" : "read");
    In.report(Gone.How == Drop::Free  ? "use-after-free"
              : Gone.How == Drop::Put ? "use-after-put"
                                      : "use-after-handoff",
              Use->Line, Used + " after " + In.describe(Gone))
        .step(Call.Line, In.describe(Gone))
        .step(Use->Line, Used)
        .Checked =
        Gone.Delayed || IsRefilled || hasAnotherReference(In, Gone, *Use);
  }
}

} // namespace

const Detector UseAfterRelease{
    {{"use-after-free", "lifetime",
      "an object is used after a call that frees it", 3, 8},
     {"use-after-put", "lifetime",
      "an object is used after a reference to it is dropped", 3, 10},
     {"use-after-handoff", "lifetime",
      "an object is used after it is handed to its next owner", 0, 4}},
    checkUsesAfterRelease};

} // namespace kreach::detectors
