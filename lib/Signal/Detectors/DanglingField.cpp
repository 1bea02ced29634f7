// `kfree(obj->field)` on a path that returns an error with the field still set
// and the caller's object still alive. The caller's clean-up may free it again.
#include "Detectors.h"
#include "PathWalker.h"
#include <algorithm>

namespace kreach::detect {
namespace {

void followFreedField(Analysis &Whole, const Ownership &Owners, FunctionId Id,
                      const Release &Gone, NodeId Owner) {
  const Body &Code = Whole.body(Id);
  PathWalker Paths(Whole.Roles, Code, Gone.Call);
  bool Reported = false;
  Paths.walk([&](const Node &At) {
    bool OwnerEnds = placeKey(Code, Owners.releaseAt(Code, At).Object) ==
                     placeKey(Code, Owner);
    bool IsWiped =
        At.is(NodeKind::Call) && Whole.Roles[At.Name].Copies == Transfer::Fill;
    if (Reported || OwnerEnds || IsWiped || redefines(Code, At, Gone.Object))
      return false;
    if (!Paths.returnsError(At))
      return true;
    const Node &Call = Code[Gone.Call];
    std::string Freed = fmt::format("{} frees {}", Whole.calledName(Call),
                                    Whole.spelled(Code, Gone.Object));
    Whole.report({Kind::DanglingField,
                  Id,
                  Call.Line,
                  Freed + ", and an error is returned with the field still set",
                  {{Id, Call.Line, Freed}, {Id, At.Line, "returns an error"}}});
    Reported = true;
    return false;
  });
}

} // namespace

void findDanglingFields(Analysis &Whole, const Ownership &Owners) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const Release &Gone : Owners.releasesIn(Id)) {
      if (Gone.How != Drop::Free || !Code[Gone.Object].is(NodeKind::Member) ||
          !Whole.runsAfterBoot(Id))
        continue;
      NodeId Owner = pointerTo(Code, Gone.Object);
      if (Owner != None && Code.parameterOf(Owner) != None)
        followFreedField(Whole, Owners, Id, Gone, Owner);
    }
  }
}

} // namespace kreach::detect
