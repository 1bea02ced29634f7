// A loop adds up lengths, or counts untrusted records, in 8 or 16 bits. Nothing
// compares the sum, and it then sizes or addresses memory.
#include "Detector.h"
#include "kreach/Flow/Loops.h"

namespace kreach::detectors {
namespace {

/// True if input, or the length of a list, decides how often the loop runs.
bool hasOpenEnd(const FunctionCheck &In, Table<Node> Loop) {
  return llvm::any_of(Loop,
                      [&](const Node &At) {
                        return In.Api[At.Macro].Walks ||
                               In.Api[At.Name].Untrusted;
                      }) ||
         llvm::any_of(In.Does.Untrusted.Uses, [&](const TaintedUse &Use) {
           const Node *At = &In.Code[Use.At];
           return At >= Loop.begin() && At < Loop.end();
         });
}

bool mentionsSum(const FunctionCheck &In, NodeId Value, AccessPath Sum) {
  if (Value == None)
    return false;
  const Body &Code = In.Code;
  const Node &At = Code[bare(Code, Value)], &Made = Code[Code.origin(Value)];
  if (Made.is(NodeKind::Call))
    return In.Api[Made.Name].Converts &&
           llvm::any_of(Code.arguments(Made), [&](NodeId Given) {
             return mentionsSum(In, Given, Sum);
           });
  return pathOf(Code, Value) == Sum ||
         (Made.isBinary() && (&Made == &At || At.is(NodeKind::Local)) &&
          (mentionsSum(In, Made.A, Sum) || mentionsSum(In, Made.B, Sum)));
}

bool usesAsExtent(const FunctionCheck &In, const Node &At, AccessPath Sum) {
  if (At.is(NodeKind::Add) && At.Form == Shape::Pointer)
    return mentionsSum(In, At.B, Sum);
  const CallRole &Is = In.Api[At.Name];
  return At.is(NodeKind::Call) &&
         llvm::any_of(
             std::array{Is.Size, Is.Count, Is.Length}, [&](Position Which) {
               return mentionsSum(In, In.Code.argument(At, Which), Sum);
             });
}

void checkSums(FunctionCheck &In) {
  const Body &Code = In.Code;
  std::set<AccessPath> Done;
  for (const Node &Step : Code.Nodes) {
    if (!Step.is(NodeKind::Assign) || !Code[Step.A].isInteger() ||
        Code[Step.A].Bits > 16 || !Code[bare(Code, Step.B)].is(NodeKind::Add))
      continue;
    AccessPath Sum = pathOf(Code, Step.A);
    if (!Sum || pathOf(Code, Code[bare(Code, Step.B)].A) != Sum ||
        (Code[Step.A].Bits > 8 && advancesByConstant(Code, Step)))
      continue;
    Table<Node> Loop = loopAround(Code, Code.idOf(Step));
    if (!hasOpenEnd(In, Loop) || !Done.insert(Sum).second ||
        llvm::any_of(Loop, [&](const Node &At) {
          return At.isComparison() &&
                 (mentionsSum(In, At.A, Sum) || mentionsSum(In, At.B, Sum));
        }))
      continue;
    auto Use = llvm::find_if(
        llvm::drop_begin(Code.Nodes, Code.idOf(Loop[0])),
        [&](const Node &At) { return usesAsExtent(In, At, Sum); });
    if (Use == Code.Nodes.end())
      continue;
    std::string Name = In.spelled(Step.A);
    In.report("narrow-sum", Step.Line,
              "{} has {} bits, and grows in a loop that never compares it",
              Name, Code[Step.A].Bits)
        .step(Step.Line, Name + " grows, and may wrap")
        .step(Use->Line, "it is a size or an offset");
  }
}

} // namespace

const Detector NarrowSum{
    {{"narrow-sum", "untrusted",
      "a size is added up in 8 or 16 bits, with no limit", 6, 12}},
    checkSums};

} // namespace kreach::detectors
