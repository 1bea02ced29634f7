// One path that frees the same pointer twice, or drops two references to it in
// a function that takes none.
#include "Detectors.h"
#include "PathWalker.h"
#include <algorithm>

namespace kreach::detect {
namespace {

void findSecondDrop(Analysis &Whole, const Ownership &Owners, FunctionId Id,
                    const Release &First) {
  const Body &Code = Whole.body(Id);
  const Node &Call = Code[First.Call];
  Key Object = placeKey(Code, First.Object);
  PathWalker Paths(Whole.Roles, Code, First.Call);
  Paths.assume(Object, rootLocal(Code, First.Object), Positive);
  Paths.walk([&](const Node &At) {
    // A loop that goes round again usually moves on to another object.
    if (Code.idOf(At) <= First.Call || redefines(Code, At, First.Object))
      return false;
    Release Second = Owners.releaseAt(Code, At);
    // Two different puts usually drop two different counts.
    if (placeKey(Code, Second.Object) != Object ||
        (First.How == Drop::Put && At.Name != Call.Name) ||
        dropsTimersReference(Whole, Code, Second))
      return true;
    std::string Name = Whole.spelled(Code, First.Object);
    std::string Again = fmt::format("{} {} {}", Whole.calledName(At),
                                    verbFor(Second.How), Name);
    Whole.report({Kind::DoubleDrop,
                  Id,
                  At.Line,
                  fmt::format("{} after {} at line {}", Again,
                              Whole.calledName(Call), Call.Line),
                  {{Id, Call.Line,
                    fmt::format("{} {} {}", Whole.calledName(Call),
                                verbFor(First.How), Name)},
                   {Id, At.Line, Again}}});
    return false;
  });
}

} // namespace

void findDoubleDrops(Analysis &Whole, const Ownership &Owners) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    const std::vector<Release> &All = Owners.releasesIn(Id);
    for (const Release &First : All) {
      Key Object = placeKey(Code, First.Object);
      auto IsSame = [&](const Release &Other) {
        return placeKey(Code, Other.Object) == Object;
      };
      if (Object && std::ranges::count_if(All, IsSame) > 1 &&
          !Whole.Roles[Code[First.Call].Name].ByCounter &&
          !Owners.holds(Code, Object) &&
          !dropsTimersReference(Whole, Code, First))
        findSecondDrop(Whole, Owners, Id, First);
    }
  }
}

} // namespace kreach::detect
