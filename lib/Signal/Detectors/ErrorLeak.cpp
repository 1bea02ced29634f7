// A path from an allocation, or a lookup that takes a reference, to an error
// return, on which the pointer is not released, stored, returned or passed to a
// function that may keep it.
#include "Detectors.h"
#include "PathWalker.h"
#include <algorithm>

namespace kreach::detect {
namespace {

/// True if \p Value is the pointer, or points into its object.
bool carries(const Body &Code, NodeId Value, uint32_t Object) {
  if (Value == None || Code[Value].Form == Shape::Void)
    return false;
  const Node &At = Code[bare(Code, Value)];
  if (At.is(NodeKind::Local))
    return At.A == Object;
  bool IsInterior = !At.isPlace() || At.Form == Shape::Array;
  return IsInterior && !At.isComparison() && !At.is(NodeKind::Not) &&
         rootLocal(Code, Value) == Object;
}

/// Callees are read \p Depth calls deep; one beyond that may keep the object.
bool escapes(const Analysis &Whole, const Body &Code, const Node &At,
             uint32_t Object, unsigned Depth = 3) {
  auto Carries = [&](NodeId Value) { return carries(Code, Value, Object); };
  if (At.is(NodeKind::Assign))
    return Carries(At.B) && bare(Code, At.A) == At.A;
  // `if (buffer != on_stack)` decides who frees it, in a way that is not
  // followed.
  if (At.isComparison() &&
      !(isConstant(Code, At.B) && Code[Code.origin(At.B)].value() == 0))
    return Carries(At.A) || Carries(At.B);
  if (At.is(NodeKind::Return))
    return Carries(At.A);
  if (!At.is(NodeKind::Call) && !At.is(NodeKind::Asm))
    return false;
  const Role &Is = Whole.Roles[At.Name];
  bool OnlyBorrows = Is.Copies != Transfer::No || Is.Errors != ErrorPointer::No;
  if (OnlyBorrows || Is.Length >= 0)
    return false;
  FunctionId Callee = Depth ? Whole.calleeOf(Code, At) : None;
  for (uint32_t Number = 0; Number < Code.arguments(At).size(); ++Number) {
    if (!Carries(Code.argument(At, Number)))
      continue;
    if (Callee == None || Is.Drops != Drop::No ||
        Number >= Whole.body(Callee).Parameters ||
        std::ranges::any_of(Whole.body(Callee).Nodes, [&](const Node &Inner) {
          return escapes(Whole, Whole.body(Callee), Inner, Number, Depth - 1);
        }))
      return true;
  }
  return false;
}

void followAcquired(Analysis &Whole, FunctionId Id, const Node &Assign,
                    const Node &Call) {
  const Body &Code = Whole.body(Id);
  uint32_t Object = Code[Assign.A].A;
  PathWalker Paths(Whole.Roles, Code, Code.idOf(Assign));
  Paths.assume(localKey(Object), Object, Positive);
  Paths.NonZeroIsError = true;
  bool Reported = false;
  Paths.walk([&](const Node &At) {
    if (Reported || redefines(Code, At, Assign.A) ||
        escapes(Whole, Code, At, Object))
      return false;
    if (!Paths.returnsError(At))
      return true;
    std::string Name = Whole.spelled(Code, Assign.A);
    Finding Found{
        Kind::ErrorLeak,
        Id,
        At.Line,
        fmt::format(
            "an error is returned, and {} from {} at line {} is not released",
            Name, Whole.calledName(Call), Call.Line),
        {{Id, Call.Line,
          fmt::format("{} gives {}", Whole.calledName(Call), Name)}}};
    if (Paths.lastBranch())
      Found.Chain.push_back(
          {Id, Paths.lastBranch(), "the last branch on the way"});
    Found.Chain.push_back({Id, At.Line, "returns an error"});
    Whole.report(Found);
    Reported = true;
    return false;
  });
}

} // namespace

void findErrorLeaks(Analysis &Whole) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const Node &At : Code.Nodes) {
      if (!At.is(NodeKind::Assign))
        continue;
      const Node &Place = Code[At.A];
      if (!Place.is(NodeKind::Local) || Place.Macro ||
          !Code.Locals[Place.A].Name || Code.Locals[Place.A].AddressTaken ||
          Code[At.B].is(NodeKind::Assign) ||
          (Code[At.B].is(NodeKind::Local) && !Code[At.B].Macro))
        continue;
      const Node &Value = Code[Code.origin(At.B)];
      if (Value.is(NodeKind::Call) && Whole.Roles[Value.Name].Owned &&
          Whole.runsAfterBoot(Id))
        followAcquired(Whole, Id, At, Value);
    }
  }
}

} // namespace kreach::detect
