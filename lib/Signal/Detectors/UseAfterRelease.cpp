// A pointer that is followed after a call, in the same function, frees it,
// drops a reference to it or hands it off.
#include "Detectors.h"
#include "PathWalker.h"

namespace kreach::detect {
namespace {

void findUseAfter(Analysis &Whole, FunctionId Id, const Release &Gone) {
  const Body &Code = Whole.body(Id);
  const Node &Call = Code[Gone.Call];
  Key Object = placeKey(Code, Gone.Object);
  PathWalker Paths(Whole.Roles, Code, Gone.Call);
  Paths.assume(Object, rootLocal(Code, Gone.Object), Positive);
  bool Reported = false;
  Paths.walk([&](const Node &At) {
    bool GetsItBack = Gone.How != Drop::Free && At.is(NodeKind::Call) &&
                      Whole.Roles[At.Name].Waits;
    if (Reported || GetsItBack || Code.idOf(At) == Gone.Call ||
        redefines(Code, At, Gone.Object))
      return false;
    if (placeKey(Code, dereferenced(Code, At)) != Object)
      return true;
    std::string Released =
        fmt::format("{} {} {}", Whole.calledName(Call), verbFor(Gone.How),
                    Whole.spelled(Code, Gone.Object));
    std::string Used =
        fmt::format("{} is {}", Whole.spelled(Code, Code.idOf(At)),
                    At.has(Node::Written) ? "written" : "read");
    Whole.report({Gone.How == Drop::Free  ? Kind::UseAfterFree
                  : Gone.How == Drop::Put ? Kind::UseAfterPut
                                          : Kind::UseAfterHandoff,
                  Id,
                  At.Line,
                  fmt::format("{} after {}", Used, Released),
                  {{Id, Call.Line, Released}, {Id, At.Line, Used}},
                  Gone.Delayed});
    Reported = true;
    return false;
  });
}

/// After `if (refcount_dec_and_test(...))` the caller is the last owner.
bool tellsIfLast(const Body &Code, const Release &Gone) {
  return Gone.How == Drop::Put && Code[Gone.Call].Form != Shape::Void;
}

} // namespace

void findUsesAfterRelease(Analysis &Whole, const Ownership &Owners) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const Release &Gone : Owners.releasesIn(Id)) {
      Key Object = placeKey(Code, Gone.Object);
      // A function that takes a reference of its own has another to spare.
      if (Object && !tellsIfLast(Code, Gone) && !Owners.holds(Code, Object) &&
          !dropsTimersReference(Whole, Code, Gone))
        findUseAfter(Whole, Id, Gone);
    }
  }
}

} // namespace kreach::detect
