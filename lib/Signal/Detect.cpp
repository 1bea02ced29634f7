#include "kreach/Signal/Detect.h"
#include "Detectors.h"
#include "FieldUses.h"
#include <algorithm>

namespace kreach {

using namespace detect;

SignalTables<Vector> detectSignals(Program &Linked, const Reachability *Reach,
                                   KernelModel &Model) {
  Analysis Whole(Linked, Reach, Model);
  SignalTables<Vector> Tables;
  Tables.Functions.resize(Linked.Bodies.size());

  findApiUses(Whole);
  findSurfaces(Whole);
  Policies Rules(Whole);
  {
    TaintAnalysis Flow(Whole, Rules);
    findUntrustedUses(Whole, Flow);
    findUntrustedArithmetic(Whole, Flow);
  }
  findDoubleFetches(Whole);
  findUncheckedAttributes(Whole);
  findAttributesWithoutPolicy(Whole, Rules);

  Ownership Owners(Whole);
  Locks Held(Whole);
  findUsesAfterRelease(Whole, Owners);
  findUsesAfterUnlock(Whole, Owners, Held);
  findDanglingFields(Whole, Owners);
  findErrorLeaks(Whole);
  findDoubleDrops(Whole, Owners);
  findFreesWhileArmed(Whole, Owners);

  std::vector<LockSetId> Sets = findFieldUses(Whole, Held, Owners, Tables);
  findUnguardedFields(Whole, Owners, Held, Tables, Sets);
  findTraits(Whole, Tables);

  for (FunctionId Id : Whole.Order)
    for (const Finding &Found : uninitialisedCopiesIn(Whole, Id))
      Whole.report(Found);
  findNamespaceMismatches(Whole);
  findMissingSiblingChecks(Whole);

  Whole.storeSignals(Tables);
  return Tables;
}

void findSignals(Program &Linked, const Reachability &Reach, KernelModel &Model,
                 TableWriter &Out) {
  Signals::save(detectSignals(Linked, &Reach, Model), Out);
}

std::vector<UninitialisedMemory>
findUninitialisedMemory(Program &Linked, KernelModel &Model, FunctionId In) {
  using enum UninitialisedMemory::Cause;
  Analysis Whole(Linked, nullptr, Model);
  const Body &Code = Whole.body(In);
  std::vector<UninitialisedMemory> Found;
  for (Finding &Copy : uninitialisedCopiesIn(Whole, In))
    Found.push_back({CopiedOut, Copy.Line, std::move(Copy.Summary)});

  std::vector<bool> IsSet(Code.Locals.size()), Cleared(Code.Nodes.size());
  for (const Node &At : Code.Nodes) {
    if (!At.is(NodeKind::Assign))
      continue;
    uint32_t Root = rootLocal(Code, At.A);
    bool IsWhole = Code[At.A].is(NodeKind::Local);
    if (Root != None && (IsWhole || At.has(Node::Initial)))
      IsSet[Root] = true;
    if (IsWhole && Whole.Roles[Code[Code.origin(At.B)].Name].Allocates &&
        isFilledByCall(Whole, Code, Root))
      Cleared[Code.origin(At.B)] = true;
  }
  for (const Node &At : Code.Nodes)
    if (const Role &Is = Whole.Roles[At.Name]; At.is(NodeKind::Call) &&
                                               Is.Allocates && !Is.Zeroes &&
                                               !Cleared[Code.idOf(At)])
      Found.push_back({Allocation, At.Line,
                       fmt::format("{} does not zero what it allocates",
                                   Whole.calledName(At))});
  for (uint32_t Number = Code.Parameters; Number < Code.Locals.size();
       ++Number) {
    const Local &Object = Code.Locals[Number];
    if (Object.Name &&
        (Object.Form == Shape::Record || Object.Form == Shape::Array) &&
        !IsSet[Number] && !isFilledByCall(Whole, Code, Number))
      Found.push_back({StackObject, Object.Line,
                       fmt::format("{} is on the stack with no initialiser",
                                   Whole.text(Object.Name))});
  }
  std::ranges::stable_sort(Found, {}, &UninitialisedMemory::Line);
  return Found;
}

} // namespace kreach
