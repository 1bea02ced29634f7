// An object that is looked up under a lock or RCU, or loaded from a field that
// is cleared under that lock, and followed after every lock that the lookup ran
// under is released. Passing the object to any call first may pin or unlink it,
// and ends the search.
#include "Lists.h"
#include "kreach/Support/Lists.h"

namespace kreach::detectors {
namespace {

bool mayPin(const FunctionCheck &In, const Node &At, uint32_t Object) {
  const Body &Code = In.Code;
  // A reference to its module or device keeps an object too.
  if (rootLocal(Code, referencedAt(In.Flow, Code, At)) == Object)
    return true;
  // So does a count or a flag of its own that is set under the lock.
  if (At.has(Node::Written) &&
      pathOf(Code, dereferenced(Code, At)) == pathOfLocal(Object))
    return true;
  return At.is(NodeKind::Call) &&
         llvm::any_of(Code.arguments(At), [&](NodeId Given) {
           NodeId Part = addressed(Code, Given);
           return pathOf(Code, Part == None ? Given : pointerTo(Code, Part)) ==
                  pathOfLocal(Object);
         });
}

void followLookup(FunctionCheck &In, const Node &Lookup, const LockSet &Locks) {
  const Body &Code = In.Code;
  uint32_t Object = Code[Lookup.A].A;
  NodeId Unlock = None;
  const Node *Use =
      In.pathsAfter(Code.idOf(Lookup))
          .assumeValid(Lookup.A)
          .find([&](const Node &At, PathWalk::Path &On) {
            if (redefines(Code, At, Lookup.A) ||
                (On.Mark == None && mayPin(In, At, Object)))
              return Visit::End;
            Unlock = On.Mark;
            if (On.Mark != None)
              return follows(In.Flow, Code, At, pathOfLocal(Object))
                         ? Visit::Found
                         : Visit::GoOn;
            // Only a release counts, and not a join with a path that took no
            // lock.
            LockSet Taken = In.Flow.locksAt(In.Id, Code.idOf(At)).Taken;
            LockEffect Does = lockEffectOf(In.Flow, Code, At);
            if (!Taken.empty() &&
                ((Taken - Does.Releases) | Does.Acquires).empty())
              On.Mark = Code.idOf(At);
            return Visit::GoOn;
          });
  if (!Use)
    return;
  std::string Name = In.spelled(Lookup.A),
              Used =
                  Use->is(NodeKind::Call) ? Name : In.spelled(Code.idOf(*Use)),
              Lock = Locks.spell(In.Flow.Linked.Symbols);
  In.report("use-after-unlock", Use->Line,
            "{} is used after {}; {} was found under {}", Used,
            In.calledName(Code[Unlock]), Name, Lock)
      .step(Lookup.Line, Name + " is found under " + Lock)
      .step(Code[Unlock].Line, std::string(In.calledName(Code[Unlock])))
      .step(Use->Line, Used + " is used")
      .Checked = !In.Flow.heldAt(In.Id, Code.idOf(*Use)).empty();
}

/// Some function clears the pointer in the field Key under a lock.
struct ClearedField {
  Symbol Key, Lock;

  auto operator<=>(const ClearedField &) const = default;
  void renumber(const Renumbering &To) { To(Key, Lock); }
};

void surveyClearedFields(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<ClearedField> &To) {
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes)
      if (At.is(NodeKind::Assign) && Code[At.A].is(NodeKind::Member) &&
          Code[At.A].Form == Shape::Pointer && constantAt(Code, At.B) == 0)
        for (Symbol Lock : Flow.locksAt(Id, Code.idOf(At)).Taken)
          To.push_back({Code[At.A].Name, Lock});
  };
  std::vector<ClearedField> Cleared =
      Flow.gather<ClearedField>("cleared-fields", Find).Rows;
  sortDistinct(Cleared);
  Program.Survey.add("cleared-fields", std::move(Cleared));
}

/// True for `p = owner->field` under the lock that another function clears the
/// field with. A function that sets the field itself has taken the object over.
bool loadsClearedField(const FunctionCheck &In, const Node &Assign) {
  const Body &Code = In.Code;
  const Node &Place = Code[Assign.A], &Value = Code[Assign.B];
  return Place.is(NodeKind::Local) && !Place.Macro &&
         Code.Locals[Place.A].Name && Value.is(NodeKind::Member) &&
         llvm::any_of(
             In.Program.Survey.find<ClearedField>("cleared-fields", Value.Name),
             [&](const ClearedField &One) {
               return One.Lock != In.Api.Rcu &&
                      In.Flow.locksAt(In.Id, Code.idOf(Assign))
                          .Taken.contains(One.Lock);
             }) &&
         llvm::none_of(Code.Nodes, [&](const Node &At) {
           return At.has(Node::Written) && At.Name == Value.Name;
         });
}

void checkLookups(FunctionCheck &In) {
  for (const Node &At : In.Code.Nodes)
    if (At.is(NodeKind::Assign) &&
        (isLookup(In.Api, In.Code, At) || loadsClearedField(In, At)))
      if (LockSet Locks = In.Flow.locksAt(In.Id, In.Code.idOf(At)).Taken;
          !Locks.empty() &&
          !references(In.Flow, In.Code, pathOf(In.Code, At.A)))
        followLookup(In, At, Locks);
}

} // namespace

const Detector UseAfterUnlock{
    {{"use-after-unlock", "lifetime",
      "an object found under a lock is used after it, with no reference "
      "taken",
      4, 10}},
    checkLookups,
    surveyClearedFields};

} // namespace kreach::detectors
