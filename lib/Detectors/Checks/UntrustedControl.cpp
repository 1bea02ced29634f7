// An untrusted value that decides how code runs: a divisor that may be zero,
// the count of a loop that indexes memory, or the step of a walk over records.
#include "Validation.h"
#include "kreach/Flow/Loops.h"

namespace kreach::detectors {
namespace {

bool compares(const Body &Code, const Node &At, AccessPath Value) {
  return At.isComparison() &&
         (dependsOn(Code, At.A, Value) || dependsOn(Code, At.B, Value));
}

Finding &reportControl(FunctionCheck &In, const TaintedUse &Use,
                       std::string_view Kind, std::string_view Harm,
                       Limit Needed) {
  std::string Becomes =
      In.spelled(bare(In.Code, Use.Value)) + " is " + In.describe(Use);
  Finding &Found =
      In.report(Kind, In.Code[Use.At].Line, "{}{}; the value comes from {}",
                Becomes, Harm, In.text(Use.What.History->origin()));
  addHistory(In.Flow, Use.What, Found);
  if (Kind != "endless-loop" ||
      In.Api.data(Use.What.History->origin()).IsStored)
    noteValidation(In, Use, Needed, Found);
  return Found.step(Found.Line, Becomes);
}

void checkCount(FunctionCheck &In, const TaintedUse &Use) {
  const Body &Code = In.Code;
  AccessPath Counter = pathOf(Code, Code[Use.At].A);
  Table<Node> Loop = loopAround(Code, Use.At);
  if (llvm::count_if(
          Loop, [&](auto &At) { return compares(Code, At, Counter); }) > 1 ||
      llvm::none_of(Loop, [&](const Node &At) {
        return advancesByConstant(Code, At) && pathOf(Code, At.A) == Counter;
      }))
    return;
  for (const Node &At : Loop) {
    uint64_t Elements = elementsIndexedBy(In.Flow.Calls, Code, At);
    if (!At.is(NodeKind::Index) || !dependsOn(Code, At.B, Counter) ||
        Code[At.A].Form == Shape::UserPointer || isFresh(In.Flow, Code, At.A) ||
        uint64_t(Use.What.Magnitude.High) <= Elements)
      continue;
    reportControl(
        In, Use, "untrusted-count",
        fmt::format(", which indexes {}{}, and has no upper bound",
                    In.spelled(At.A),
                    Elements ? fmt::format(" of {} elements", Elements) : ""),
        Limit::Upper)
        .step(At.Line, In.spelled(Code.idOf(At)) + " is accessed");
    return;
  }
}

/// A walk over untrusted records that stores each at the next place of an
/// array.
void checkAppends(FunctionCheck &In, const TaintedUse &Use, Table<Node> Loop) {
  const Body &Code = In.Code;
  for (const Node &Step : Loop) {
    AccessPath Counter =
        advancesByConstant(Code, Step) ? pathOf(Code, Step.A) : 0;
    if (!Counter || llvm::any_of(Code.Nodes, [&](auto &At) {
          return compares(Code, At, Counter);
        }))
      continue;
    for (const Node &At : Loop)
      if (uint64_t Elements = elementsIndexedBy(In.Flow.Calls, Code, At);
          Elements > 1 && dependsOn(Code, Code.origin(At.B), Counter)) {
        Finding &Found =
            In.report("untrusted-count", At.Line,
                      "{} counts records from {}, indexes {} of {} elements, "
                      "and is never compared",
                      In.spelled(Step.A), In.text(Use.What.History->origin()),
                      In.spelled(At.A), Elements);
        addHistory(In.Flow, Use.What, Found);
        Found.step(Step.Line, "counts one record")
            .step(At.Line, In.spelled(Code.idOf(At)) + " is accessed");
        return;
      }
  }
}

/// True if each round takes its step from a record that it has just read.
bool isReadIn(const FunctionCheck &In, const TaintedUse &Use,
              Table<Node> Loop) {
  const Body &Code = In.Code;
  NodeId Value = Use.Value;
  if (const Node &Step = Code[bare(Code, Value)]; Step.is(NodeKind::Local))
    for (const Node &At : Loop)
      if (At.is(NodeKind::Assign) && pathOf(Code, At.A) == pathOfLocal(Step.A))
        Value = At.B;
  while (Code[Value].is(NodeKind::Cast) || Code[Value].isBinary() ||
         In.Api[Code[Value].Name].Converts)
    Value = Code[Value].is(NodeKind::Call) ? Code.argument(Code[Value], 0)
                                           : Code[Value].A;
  return !Use.What.ThroughField && Code[Value].isPlace() &&
         !Code[Value].is(NodeKind::Local) &&
         In.Api.data(Code[Value].Name).Buffer == BufferPart::No;
}

void checkStep(FunctionCheck &In, const TaintedUse &Use) {
  const Body &Code = In.Code;
  const Node &Assign = Code[Use.At];
  AccessPath Moved = pathOf(Code, Assign.A);
  Table<Node> Loop = loopAround(Code, Use.At);
  checkAppends(In, Use, Loop);
  // The loop's own condition is in its first block.
  if (Loop.empty() || Assign.Macro ||
      llvm::none_of(
          Code.nodes(Code.Blocks[Code.blockOf(Code.idOf(Loop[0]))]),
          [&](const Node &At) { return pathOf(Code, Code.idOf(At)) == Moved; }))
    return;
  if (!Use.What.HasUpper && Code[bare(Code, Assign.B)].is(NodeKind::Subtract) &&
      Code[Assign.A].Form == Shape::Unsigned)
    reportControl(In, Use, "untrusted-wrap",
                  ", and may be more than is left of it", Limit::Upper);
  else if (!Use.What.NonZero && isReadIn(In, Use, Loop) &&
           llvm::none_of(Loop, [&](const Node &At) {
             return advancesByConstant(Code, At) && pathOf(Code, At.A) == Moved;
           }))
    reportControl(In, Use, "endless-loop",
                  ", and the loop makes no progress if it is zero",
                  Limit::NotZero);
}

void checkUntrustedControl(FunctionCheck &In) {
  for (const TaintedUse &Use : In.Does.Untrusted.Uses)
    if (Use.How == Sink::Divisor && !Use.What.NonZero)
      reportControl(In, Use, "untrusted-divisor", ", and may be zero",
                    Limit::NotZero);
    else if (Use.How == Sink::Count && !Use.What.HasUpper)
      checkCount(In, Use);
    else if (Use.How == Sink::Step)
      checkStep(In, Use);
}

} // namespace

const Detector UntrustedControl{
    {{"untrusted-divisor", "untrusted",
      "an untrusted value that may be zero is a divisor", 7, 10},
     {"untrusted-count", "untrusted",
      "an unbounded untrusted value is the count of a loop that indexes "
      "memory",
      5, 10},
     {"endless-loop", "untrusted",
      "a loop advances by an untrusted length that may be zero", 4, 10}},
    checkUntrustedControl};

} // namespace kreach::detectors
