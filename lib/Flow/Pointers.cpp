#include "kreach/Flow/ProgramFlow.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach::flow {

NodeId basePointer(const Body &Code, NodeId Address) {
  while (Address != None) {
    Address = bare(Code, Address);
    const Node &At = Code[Address];
    if (At.is(NodeKind::AddressOf))
      Address = pointerTo(Code, At.A);
    else if (At.isPlace() && At.Form == Shape::Array)
      Address = pointerTo(Code, Address);
    else if (At.isBinary() && At.Form == Shape::Pointer)
      Address = At.A;
    else
      break;
  }
  return Address;
}

void forEachFollowed(const ProgramFlow &Flow, const Body &Code, const Node &At,
                     PointerUse Which, llvm::function_ref<void(NodeId)> Visit) {
  if (!At.is(NodeKind::Call)) {
    if (NodeId Pointer = dereferenced(Code, At); Pointer != None)
      Visit(Pointer);
    return;
  }
  const CallRole &Is = Flow.Api[At.Name];
  const PointerSummary &Does = Flow.summaryOf(Code, At).Pointers;
  uint32_t Followed = Which == PointerUse::Any ? Does.Follows : Does.Requires;
  for (auto [Number, Given] : llvm::enumerate(Code.arguments(At))) {
    bool IsModelled = Position(Number) == Is.To ||
                      Position(Number) == Is.From ||
                      (Number == 0 && Is.Locks != Locking::No);
    if (Code[Given].Form != Shape::UserPointer &&
        (IsModelled || hasBit(Followed, Number)))
      if (NodeId Pointer = basePointer(Code, Given); Pointer != None)
        Visit(Pointer);
  }
}

bool follows(const ProgramFlow &Flow, const Body &Code, const Node &At,
             AccessPath Pointer, PointerUse Which) {
  bool Found = false;
  forEachFollowed(Flow, Code, At, Which,
                  [&](NodeId One) { Found |= pathOf(Code, One) == Pointer; });
  return Found;
}

std::vector<PointerTest> pointerTestsIn(const ProgramFlow &Flow,
                                        const Body &Code) {
  std::vector<PointerTest> Tests;
  auto Add = [&](NodeId At, NodeId Operand, Failing For) {
    if (Operand != None && Code[bare(Code, Operand)].Form == Shape::Pointer)
      Tests.push_back({At, bare(Code, Operand), For});
  };
  for (const Block &Here : Code.Blocks) {
    for (const Node &At : Code.nodes(Here)) {
      NodeId Id = Code.idOf(At);
      if (At.is(NodeKind::Not) || (At.is(NodeKind::Cast) && At.Bits == 1)) {
        Add(Id, At.A, AsNull);
      } else if (At.isComparison() && constantAt(Code, At.B)) {
        Add(Id, At.A, constantAt(Code, At.B) == 0 ? AsNull : AsEither);
      } else if (At.isComparison() && constantAt(Code, At.A) == 0) {
        Add(Id, At.B, AsNull);
      } else if (!At.is(NodeKind::Call) || At.Form == Shape::Void) {
        continue;
      } else if (ErrorPointer Kind = Flow.Api[At.Name].Errors;
                 Kind != ErrorPointer::No) {
        Add(Id, Code.argument(At, 0),
            Kind == ErrorPointer::TestOrNull ? AsEither : AsError);
      } else {
        for (uint32_t Rest = Flow.summaryOf(Code, At).Pointers.Tests; Rest;
             Rest &= Rest - 1)
          Add(Id, Code.argument(At, std::countr_zero(Rest)), AsEither);
      }
    }
    if (Here.How == Block::Exit::Branch)
      Add(Here.Condition, Here.Condition, AsNull);
  }
  std::ranges::stable_sort(Tests, {}, &PointerTest::At);
  return Tests;
}

PointerSummary summarisePointers(const ProgramFlow &Flow, const Body &Code) {
  PointerSummary Does;
  auto BitOf = [&](NodeId Pointer) {
    uint32_t Number = Code.parameterOf(Pointer);
    return Number < 32 ? 1U << Number : 0;
  };
  for (const PointerTest &Test : pointerTestsIn(Flow, Code))
    Does.Tests |= BitOf(Test.Pointer);
  for (const Node &At : Code.Nodes) {
    forEachFollowed(Flow, Code, At, PointerUse::Any,
                    [&](NodeId Pointer) { Does.Follows |= BitOf(Pointer); });
    forEachFollowed(Flow, Code, At, PointerUse::Untested, [&](NodeId Pointer) {
      Does.Requires |= BitOf(Pointer) & ~Does.Tests;
    });
  }
  return Does;
}

} // namespace kreach::flow
