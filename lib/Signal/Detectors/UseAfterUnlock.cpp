// An object that is looked up under a lock, or under RCU, and followed after
// every lock that the lookup ran under is released. Passing the object to any
// call first may pin or unlink it, and ends the search.
#include "Detectors.h"
#include "PathWalker.h"
#include <algorithm>

namespace kreach::detect {
namespace {

bool isLookup(const Analysis &Whole, const Body &Code, const Node &Assign) {
  const Node &Place = Code[Assign.A], &Value = Code[Assign.B];
  return Place.is(NodeKind::Local) && !Place.Macro &&
         Place.Form == Shape::Pointer && Code.Locals[Place.A].Name &&
         (Whole.Roles[Value.Macro].LooksUp ||
          Whole.Roles[Assign.Macro].LooksUp ||
          (Value.is(NodeKind::Call) && Whole.Roles[Value.Name].LooksUp));
}

bool mayPin(const Body &Code, const Ownership &Owners, const Node &At,
            uint32_t Object) {
  // A reference to its module or device keeps an object too.
  if (rootLocal(Code, Owners.heldAt(Code, At)) == Object)
    return true;
  // So does a count or a flag of its own that is set under the lock.
  if (At.has(Node::Written) &&
      placeKey(Code, dereferenced(Code, At)) == localKey(Object))
    return true;
  return At.is(NodeKind::Call) &&
         std::ranges::any_of(Code.arguments(At), [&](NodeId Given) {
           NodeId Part = addressed(Code, Given);
           return placeKey(Code,
                           Part == None ? Given : pointerTo(Code, Part)) ==
                  localKey(Object);
         });
}

void followLookup(Analysis &Whole, const Ownership &Owners, Locks &Held,
                  FunctionId Id, const Node &Lookup) {
  const Body &Code = Whole.body(Id);
  uint32_t Object = Code[Lookup.A].A;
  PathWalker Paths(Whole.Roles, Code, Code.idOf(Lookup));
  Paths.assume(localKey(Object), Object, Positive);
  bool Reported = false;
  Paths.walk([&](const Node &At) {
    if (Reported || redefines(Code, At, Lookup.A))
      return false;
    bool IsLocked = Held.takenAt(Id, Code.idOf(At)) != 0;
    if (Paths.mark() == None) {
      if (mayPin(Code, Owners, At, Object))
        return false;
      // Only a release counts, and not a join with a path that took no lock.
      if (IsLocked && At.is(NodeKind::Call) &&
          Held.takenAfter(Id, Code.idOf(At)) == 0)
        Paths.mark() = Code.idOf(At);
      return true;
    }
    if (placeKey(Code, dereferenced(Code, At)) != localKey(Object))
      return true;
    const Node &Unlock = Code[Paths.mark()];
    std::string Name = Whole.spelled(Code, Lookup.A),
                Used = Whole.spelled(Code, Code.idOf(At));
    std::string_view Lock =
        Whole.text(Held.nameOf(Held.takenAt(Id, Code.idOf(Lookup))));
    Whole.report(
        {Kind::UseAfterUnlock,
         Id,
         At.Line,
         fmt::format("{} is used after {}; {} was found under {}", Used,
                     Whole.calledName(Unlock), Name, Lock),
         {{Id, Lookup.Line, fmt::format("{} is found under {}", Name, Lock)},
          {Id, Unlock.Line, std::string(Whole.calledName(Unlock))},
          {Id, At.Line, Used + " is used"}},
         Held.heldAt(Id, Code.idOf(At)) != 0});
    Reported = true;
    return false;
  });
}

} // namespace

void findUsesAfterUnlock(Analysis &Whole, const Ownership &Owners,
                         Locks &Held) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    if (Held.changesLocks(Id))
      for (const Node &At : Code.Nodes)
        if (At.is(NodeKind::Assign) && isLookup(Whole, Code, At) &&
            Held.takenAt(Id, Code.idOf(At)) &&
            !Owners.holds(Code, placeKey(Code, At.A)))
          followLookup(Whole, Owners, Held, Id, At);
  }
}

} // namespace kreach::detect
