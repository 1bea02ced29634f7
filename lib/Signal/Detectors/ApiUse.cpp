// Marks the lines that use a risky kind of API. These signals describe code and
// suspect nothing.
#include "Detectors.h"

namespace kreach::detect {
namespace {

void markRole(Analysis &Whole, FunctionId Id, const Node &At, const Role &Is) {
  auto Mark = [&](bool Applies, Kind What) {
    if (Applies)
      Whole.mark(What, Id, At.Line, At.Macro ? At.Macro : At.Name);
  };
  Mark(Is.Copies == Transfer::FromUser || Is.Copies == Transfer::ToUser,
       Kind::UserCopy);
  Mark(Is.Copies == Transfer::Memory || Is.Copies == Transfer::Fill,
       Kind::Memcpy);
  Mark(Is.Allocates, Kind::Allocation);
  Mark(Is.Drops == Drop::Free, Kind::Free);
  Mark(Is.Drops == Drop::Put || Is.Holds, Kind::Refcount);
  Mark(Is.Locks == Locking::Acquire && !Is.UsesRcu, Kind::Lock);
  Mark(Is.UsesRcu, Kind::Rcu);
  Mark(Is.Capability != Scope::No, Kind::CapabilityCheck);
  Mark(Is.Arms != Arming::No, Kind::DeferredWork);
}

void markSizeArithmetic(Analysis &Whole, FunctionId Id, const Node &Call,
                        const Role &Is) {
  const Body &Code = Whole.body(Id);
  for (Position Which : {Is.Size, Is.Count, Is.Length}) {
    NodeId Given = argumentAt(Code, Call, Which);
    if (Given == None)
      continue;
    const Node &Value = Code[Code.origin(Given)];
    if (Value.is(NodeKind::Add) || Value.is(NodeKind::Subtract) ||
        Value.is(NodeKind::Multiply) || Value.is(NodeKind::ShiftLeft))
      Whole.mark(Kind::SizeArithmetic, Id, Value.Line,
                 Call.Macro ? Call.Macro : Call.Name);
  }
}

} // namespace

void findApiUses(Analysis &Whole) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    Symbol LastMacro = 0;
    uint32_t LastLine = 0;
    for (const Node &At : Code.Nodes) {
      if (At.is(NodeKind::Call) && Whole.Roles.knows(At.Name)) {
        markRole(Whole, Id, At, Whole.Roles[At.Name]);
        markSizeArithmetic(Whole, Id, At, Whole.Roles[At.Name]);
      } else if (Whole.Roles.knows(At.Macro) &&
                 (At.Macro != LastMacro || At.Line != LastLine)) {
        markRole(Whole, Id, At, Whole.Roles[At.Macro]);
        LastMacro = At.Macro;
        LastLine = At.Line;
      }
    }
    for (const Local &Variable : Code.Locals)
      if (Variable.Form == Shape::UserPointer && Variable.Name &&
          !Whole.text(Variable.Name).starts_with("__"))
        Whole.mark(Kind::UserPointer, Id, Variable.Line, Variable.Name);
  }
}

} // namespace kreach::detect
