#include "ValueGuards.h"
#include "kreach/Detectors/CallOutcomes.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {

using namespace flow;

std::vector<NodeId> ValueGuards::testedBy(const Block &From) const {
  std::vector<NodeId> Tested;
  if (From.How == Block::Exit::Jump)
    return Tested;
  for (const Assumption &One : assumptionsOn(Flow.Api, Code, From, 0)) {
    Tested.insert(Tested.end(), {One.Subject, Code.origin(One.Subject)});
    if (One.Comparison != None)
      Tested.push_back(Code[One.Comparison].B);
    for (const Node &At : Code.nodes(From))
      if (AccessPath Set = At.is(NodeKind::Assign) ? pathOf(Code, At.A) : 0;
          Set && Set == pathOf(Code, One.Subject))
        Tested.push_back(bare(Code, At.B));
  }
  return Tested;
}

/// By arithmetic, by a copy, or by a callee that tests what it is given.
bool ValueGuards::isWorkedOutFrom(NodeId Expression, NodeId Place) const {
  for (NodeId Own : {Expression, Code.origin(Expression)})
    for (NodeId Other : {Place, Code.origin(Place)})
      if (pathOf(Code, Own) && pathOf(Code, Own) == pathOf(Code, Other))
        return true;
  const Node &At = Code[Code.origin(Expression)];
  if (At.is(NodeKind::Call)) {
    const Summary &Does = Flow.summaryOf(Code, At);
    const CallRole &Is = Flow.Api[At.Name];
    return llvm::any_of(llvm::enumerate(Code.arguments(At)), [&](auto Given) {
      return (Is.Converts || Is.Errors != ErrorPointer::No ||
              hasBit(Does.Compares.back() | Does.Pointers.Tests,
                     Given.index())) &&
             isWorkedOutFrom(Given.value(), Place);
    });
  }
  return At.Kind >= NodeKind::Not && At.Kind < NodeKind::Assign &&
         (isWorkedOutFrom(At.A, Place) ||
          (At.isBinary() && isWorkedOutFrom(At.B, Place)));
}

bool ValueGuards::tests(const Block &From, NodeId Place,
                        bool NeedsBound) const {
  std::vector<NodeId> Tested = testedBy(From);
  auto Bounds = [&](NodeId Id) {
    const Node &At = Code[Id];
    return At.is(NodeKind::Call) ||
           (At.isComparison() &&
            (At.Kind < NodeKind::Equal || constantAt(Code, At.B) != 0));
  };
  return llvm::any_of(Tested,
                      [&](NodeId Id) { return isWorkedOutFrom(Id, Place); }) &&
         (!NeedsBound || From.How == Block::Exit::Switch ||
          llvm::any_of(Tested, Bounds));
}

/// A step such as `n -= 4` keeps what a test has shown, and so does the one
/// assignment of a copy.
bool ValueGuards::changes(const Node &At, NodeId Place) const {
  return Place != None && redefines(Code, At, Place) &&
         !(At.is(NodeKind::Assign) && isWorkedOutFrom(At.B, Place));
}

/// A constant, a mask, a remainder, or a choice such as `min(n, 8)`.
bool ValueGuards::isLimited(NodeId Value) const {
  const Node &At = Code[Code.origin(Value)];
  return At.is(NodeKind::Constant) || At.is(NodeKind::And) ||
         At.is(NodeKind::Remainder) || At.is(NodeKind::AddressOf) ||
         (At.is(NodeKind::Local) && !Code.Locals[At.A].Name && At.isInteger());
}

const Node *ValueGuards::unguardedUse(const Question &Asked) {
  std::set<NodeId> Guards;
  for (const Block &From : Code.Blocks) {
    if (!From.Nodes.Count || !Asked.IsTest(From))
      continue;
    for (uint32_t Way = 0; Way < Code.successors(From).size(); ++Way)
      if (!detectors::pathsByWay(Code, Values, Flow.Api, From, Way)
               .find([&](const Node &At, PathWalk::Path &) {
                 return Asked.IsUse(At) ? Visit::Found
                        : Code.idOf(At) == From.Condition ||
                                changes(At, Asked.Place)
                            ? Visit::End
                            : Visit::GoOn;
               }))
        Guards.insert(From.Condition);
  }
  constexpr uint32_t Guarded = 1;
  return PathWalk(Values, Asked.After)
      .find([&](const Node &At, PathWalk::Path &On) {
        if (On.Mark != Guarded && Asked.IsUse(At))
          return Visit::Found;
        if (Asked.After != None && changes(At, Asked.Place))
          return Visit::End;
        if (Guards.contains(Code.idOf(At)) ||
            (At.is(NodeKind::Assign) && Asked.Place != None &&
             pathOf(Code, At.A) == pathOf(Code, Asked.Place) &&
             isLimited(At.B)))
          On.Mark = Guarded;
        else if (changes(At, Asked.Place))
          On.Mark = None;
        return Visit::GoOn;
      });
}

bool ValueGuards::isEverTested(const Node &Read) const {
  return llvm::any_of(Code.Blocks, [&](const Block &From) {
    return tests(From, Code.idOf(Read));
  });
}

const Node *ValueGuards::untestedRead(const Node &Read, bool NeedsBound) {
  NodeId Place = Code.idOf(Read);
  return unguardedUse(
      {.Place = Place,
       .IsTest =
           [&](const Block &From) { return tests(From, Place, NeedsBound); },
       .IsUse = [&](const Node &At) { return &At == &Read; }});
}

/// It follows the pointer, or takes the number as an index, a length, a divisor
/// or something to subtract from.
bool ValueGuards::reliesOn(const Node &At, NodeId Place) const {
  AccessPath Path = pathOf(Code, Place);
  if (Code[Place].Form == Shape::Pointer)
    return follows(Flow, Code, At, Path, PointerUse::Untested);
  NodeId Operand = None;
  if (At.is(NodeKind::Index) || At.is(NodeKind::Divide) ||
      At.is(NodeKind::Remainder))
    Operand = At.B;
  else if (At.is(NodeKind::Subtract))
    Operand = At.A;
  else if (Position Length = Flow.Api[At.Name].Length;
           At.is(NodeKind::Call) && Length >= 0)
    Operand = Code.argument(At, Length);
  return Operand != None &&
         (bare(Code, Operand) == Place || isWorkedOutFrom(Operand, Place));
}

const Node *ValueGuards::untestedField(const Node &Access) {
  NodeId Place = Code.idOf(Access);
  if (Access.has(Node::Written) || !untestedRead(Access, false))
    return nullptr;
  if (const Node *Copy = detectors::keeperOf(Code, Access))
    return untestedResult(*Copy);
  const Block &Here = Code.Blocks[Code.blockOf(Place)];
  if (tests(Here, Place) && Code[Here.Condition].Line == Access.Line)
    return nullptr;
  for (const Node &At : Code.nodes(Here))
    if (&At > &Access && reliesOn(At, Place))
      return &At;
  return nullptr;
}

const Node *ValueGuards::untestedResult(const Node &Assign) {
  NodeId Place = Assign.A;
  auto IsTest = [&](const Block &From) { return tests(From, Place); };
  const Node *Use =
      unguardedUse({Code.idOf(Assign), Place, IsTest,
                    [&](const Node &At) { return reliesOn(At, Place); }});
  if (Use || Code[Place].Form == Shape::Pointer ||
      !Code[Place].is(NodeKind::Local) ||
      !Code[Code.origin(Assign.B)].is(NodeKind::Call))
    return Use;
  // A status needs some test on the way, unless the caller gets it.
  return PathWalk(Values, Code.idOf(Assign))
      .find([&](const Node &At, PathWalk::Path &) {
        const Block &Here = Code.Blocks[Code.blockOf(Code.idOf(At))];
        if (Here.Condition == Code.idOf(At) && IsTest(Here))
          return Visit::End;
        if (!At.is(NodeKind::Return))
          return Visit::GoOn;
        return At.A != None && isWorkedOutFrom(At.A, Place) ? Visit::End
                                                            : Visit::Found;
      });
}

} // namespace kreach
