// A call whose status is thrown away, although most calls of that function keep
// it, and that was to fill in a variable which nothing else has set. If the
// call fails, the function goes on with whatever was on the stack.
#include "Detector.h"
#include "kreach/Flow/UnsetMemory.h"
#include <llvm/ADT/BitVector.h>

namespace kreach::detectors {
namespace {

/// The status of the function Key is usually kept.
struct StatusHabit {
  Symbol Key;
  uint32_t Kept = 0, All = 0;
  CodeLine Example;

  void renumber(const Renumbering &To) { To(Key, Example); }
};

/// By node: something takes its value.
llvm::BitVector usedValues(const Body &Code) {
  llvm::BitVector Used(Code.Nodes.size());
  auto Use = [&](NodeId Id) {
    if (Id != None)
      Used.set(Id);
  };
  for (const Node &At : Code.Nodes) {
    Use(At.left());
    Use(At.right());
    if (At.is(NodeKind::Call))
      llvm::for_each(Code.arguments(At), Use);
  }
  for (const Block &Here : Code.Blocks)
    Use(Here.Condition);
  return Used;
}

/// The node `&x` among the arguments of a call that returns a status, for an
/// integer x of the function's own; else None.
NodeId outputOf(const Body &Code, const Node &Call) {
  if (Call.is(NodeKind::Call) && Call.Name && Call.Form == Shape::Signed &&
      !Call.Macro)
    for (NodeId Given : Code.arguments(Call))
      if (NodeId Place = addressed(Code, Given);
          Place != None && Code[Place].is(NodeKind::Local) &&
          Code[Place].isInteger())
        return bare(Code, Given);
  return None;
}

void surveyStatuses(ProgramFacts &Program) {
  constexpr uint32_t LeastKept = 4;
  constexpr double LeastShare = 0.8;
  const ProgramFlow &Flow = Program.Flow;
  auto Find = [&](FunctionId Id, std::vector<StatusHabit> &To) {
    std::optional<llvm::BitVector> Used;
    for (const Body &Code = Flow.body(Id); const Node &At : Code.Nodes) {
      if (outputOf(Code, At) == None)
        continue;
      if (!Used)
        Used = usedValues(Code);
      To.push_back(
          {At.Name, Used->test(Code.idOf(At)), 1, CodeLine::of(Code, At.Line)});
    }
  };
  std::vector<StatusHabit> Usual =
      sumBy(Flow.gather<StatusHabit>("status-habits", Find).Rows,
            &StatusHabit::Key, [](StatusHabit &Sum, const StatusHabit &One) {
              Sum.Example = Sum.Kept ? Sum.Example : One.Example;
              Sum.Kept += One.Kept;
              ++Sum.All;
            });
  std::erase_if(Usual, [](const StatusHabit &Sum) {
    return Sum.Kept < LeastKept || Sum.Kept < LeastShare * Sum.All;
  });
  Program.Survey.add("status-habits", std::move(Usual));
}

void checkStatuses(FunctionCheck &In) {
  const Body &Code = In.Code;
  for (const Node &At : Code.Nodes) {
    NodeId Output = outputOf(Code, At);
    std::span Usual =
        Output == None
            ? std::span<const StatusHabit>()
            : In.Program.Survey.find<StatusHabit>("status-habits", At.Name);
    if (Usual.empty() || usedValues(Code).test(Code.idOf(At)))
      continue;
    NodeId Variable = addressed(Code, Output);
    if (!UnsetMemory(In.Flow, In.Id)
             .before(Variable)
             .MayBeUnset[Code[Variable].A])
      continue;
    const Node *Use =
        In.pathsAfter(Code.idOf(At)).find([&](const Node &Next, auto &) {
          return redefines(Code, Next, Variable) ? Visit::End
                 : Next.has(Node::Read) &&
                         pathOf(Code, Code.idOf(Next)) == pathOf(Code, Variable)
                     ? Visit::Found
                     : Visit::GoOn;
        });
    if (!Use)
      continue;
    std::string Name = In.spelled(Variable);
    Finding &Found = In.report(
        "ignored-status", At.Line,
        "{} may fail and leave {} unset; {} of {} calls keep its status",
        In.text(At.Name), Name, Usual[0].Kept, Usual[0].All);
    In.stepElsewhere(Usual[0].Example, "another call keeps the status");
    Found.step(At.Line, "the status is thrown away")
        .step(Use->Line, Name + " is read");
  }
}

} // namespace

const Detector IgnoredStatus{
    {{"ignored-status", "disclosure",
      "a variable is read after a call that may have failed to set it", 8, 10}},
    checkStatuses,
    surveyStatuses};

} // namespace kreach::detectors
