// An entry of a list outlives the lock that keeps it there. A loop lets the
// lock go and carries on from where it was, or a lookup returns a counted
// object after its unlock, with no reference.
#include "Lists.h"
#include "kreach/Flow/Loops.h"

namespace kreach::detectors {
namespace {

/// References are taken to the record Key.
struct CountedRecord {
  Symbol Key;

  void renumber(const Renumbering &To) { To(Key); }
};

void surveyCountedRecords(ProgramFacts &Program) {
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<CountedRecord> &To) {
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes)
      if (NodeId Held = referencedAt(Flow, Code, At);
          Held != None && Code[Held].Type)
        To.push_back({Code[Held].Type});
  };
  Program.Survey.add(
      "counted-records",
      firstOfEachKey(Flow.gather<CountedRecord>("counted-records", Find).Rows));
}

bool takesAnyReference(const FunctionCheck &In) {
  return llvm::any_of(In.Code.Nodes, [&](const Node &At) {
    return referencedAt(In.Flow, In.Code, At) != None;
  });
}

void checkReturn(FunctionCheck &In, const Node &Lookup, const LockSet &Locks) {
  const Body &Code = In.Code;
  AccessPath Entry = pathOf(Code, Lookup.A);
  auto IsEntry = [&](NodeId Value) {
    return pathOf(Code, Value) == Entry ||
           llvm::any_of(Code.Nodes, [&](const Node &At) {
             return At.is(NodeKind::Assign) && pathOf(Code, At.B) == Entry &&
                    pathOf(Code, At.A) == pathOf(Code, Value);
           });
  };
  const Node *Exit =
      In.pathsAfter(Code.idOf(Lookup))
          .assumeValid(Lookup.A)
          .find([&](const Node &At, auto &) {
            // One that is unlinked or marked under the lock is the caller's.
            if (linkedField(In.Api, Code, At, Linking::Unlink) != None ||
                (At.is(NodeKind::Call) &&
                 (In.Api.undoes(At.Name) ||
                  escapesAt(In.Flow, Code, At, Code[Lookup.A].A))) ||
                (At.has(Node::Written) &&
                 pathOf(Code, dereferenced(Code, At)) == Entry))
              return Visit::End;
            return At.is(NodeKind::Return) && pathOf(Code, At.A) &&
                           IsEntry(At.A) &&
                           In.Flow.locksAt(In.Id, Code.idOf(At)).Taken.empty()
                       ? Visit::Found
                       : Visit::GoOn;
          });
  if (!Exit)
    return;
  std::string Name = In.spelled(Lookup.A),
              Lock = Locks.spell(In.Flow.Linked.Symbols);
  In.report("unreferenced-result", Exit->Line,
            "{} is found under {} and returned after the unlock, with no "
            "reference taken",
            Name, Lock)
      .step(Lookup.Line, Name + " is found under " + Lock)
      .step(Exit->Line, "it is returned")
      .Checked = In.Does.HeldOnEntry.contains(In.Api.Rcu);
}

void checkLoop(FunctionCheck &In, const Node &Step, const LockSet &Locks) {
  const Body &Code = In.Code;
  Table<Node> Loop = loopAround(Code, Code.idOf(Step));
  for (const Node &Unlock : Loop) {
    LockSet Lost = lockEffectOf(In.Flow, Code, Unlock).Releases & Locks;
    if (Lost != Locks || Unlock.Line <= Step.Line ||
        !In.pathsAfter(Code.idOf(Unlock)).find([&](const Node &At, auto &) {
          return &At == &Step ? Visit::Found
                 : &At < Loop.begin() || &At >= Loop.end() ||
                         (findsEntry(In.Api, Code, At) && At.Line != Step.Line)
                     ? Visit::End
                     : Visit::GoOn;
        }))
      continue;
    In.report("unlocked-walk", Unlock.Line,
              "{} lets the list change, and {} then goes on from an entry that "
              "may be gone",
              In.calledName(Unlock), In.text(Step.Macro))
        .step(Step.Line,
              "the list is walked under " + Locks.spell(In.Flow.Linked.Symbols))
        .step(Unlock.Line, "the lock is let go within the loop");
    return;
  }
}

void checkEntries(FunctionCheck &In) {
  const Body &Code = In.Code;
  if (!In.Does.RunsAfterBoot || In.Does.LockStates.empty())
    return;
  for (const Node &At : Code.Nodes) {
    if (!findsEntry(In.Api, Code, At))
      continue;
    LockSet Locks = In.Flow.locksAt(In.Id, Code.idOf(At)).Taken;
    if (Locks.empty() || takesAnyReference(In))
      continue;
    if (!In.Program.Survey
             .find<CountedRecord>("counted-records", Code[At.A].Type)
             .empty())
      checkReturn(In, At, Locks);
    // A macro's step comes after the loop's body.
    if (In.Api[At.Macro].Walks && In.Does.HeldOnEntry.empty() &&
        llvm::any_of(llvm::ArrayRef(Code.Nodes).take_front(Code.idOf(At)),
                     [&](const Node &Earlier) {
                       return Earlier.Line == At.Line &&
                              findsEntry(In.Api, Code, Earlier) &&
                              Code[Earlier.A].A == Code[At.A].A;
                     }))
      checkLoop(In, At, Locks);
  }
}

} // namespace

const Detector UnlockedEntry{
    {{"unreferenced-result", "lifetime",
      "a lookup returns a counted object after its unlock, with no reference",
      6, 12},
     {"unlocked-walk", "locking",
      "a walk over a list goes on after its lock was let go", 8, 12}},
    checkEntries,
    surveyCountedRecords};

} // namespace kreach::detectors
