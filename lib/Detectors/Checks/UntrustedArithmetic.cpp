// Arithmetic that can wrap, or a conversion that drops bits, on an untrusted
// value with no upper bound, where the result then matters. It is reported at
// the arithmetic. A field that nearby code tests is taken to be validated.
#include "Validation.h"
#include <algorithm>

namespace kreach::detectors {

namespace {

bool matters(const TraceStep &Flaw, const Node &At, FunctionId User, Sink How) {
  if (Flaw.What == TraceStep::Event::Narrowed)
    return true;
  // Sequence numbers and counters wrap by design, and are stored. A difference
  // that is compared is usually being checked for just that.
  return How < Sink::Divisor || (How == Sink::Comparison && Flaw.In == User &&
                                 !At.is(NodeKind::Subtract));
}

/// True for `a + b < a`.
bool testsForWrap(const Body &Code, const Node &Sum, const TaintedUse &Use) {
  if (Use.How != Sink::Comparison)
    return false;
  const Node &Test = Code[Use.At];
  AccessPath Other = pathOf(Code, Test.A == Use.Value ? Test.B : Test.A);
  return Other && Sum.is(NodeKind::Add) &&
         (pathOf(Code, Sum.A) == Other || pathOf(Code, Sum.B) == Other);
}

/// True if a branch before node \p End, other than the one on line \p Except,
/// depends on one of the fields.
bool branchesOn(const ProgramFlow &Flow, const Body &Code,
                const std::set<Symbol> &Fields, NodeId End, uint32_t Except) {
  std::set<Symbol> Tested;
  for (const Block &Here : Code.Blocks)
    if (Here.Condition < End && Code[Here.Condition].Line != Except &&
        !Code[Here.Condition].Macro)
      addFieldsBehind(Flow, Code, Here.Condition, Tested);
  return std::ranges::find_first_of(Fields, Tested) != Fields.end();
}

/// The flow loses a check when a header is fetched again, or when a parser
/// validates a message before its handler runs.
bool isValidatedNearby(const ProgramFlow &Flow, const TraceStep &Flaw) {
  const Body &Code = Flow.body(Flaw.In);
  const Node &At = Code[Flaw.At];
  std::set<Symbol> Fields = fieldsBehind(Flow, Code, Flaw.At, &Flaw);
  if (!At.is(NodeKind::Subtract))
    return branchesOn(Flow, Code, Fields, Flaw.At, At.Line);
  Range InFile = Flow.Calls.functionsIn(Flow.Calls.file(Flaw.In));
  for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
    if (branchesOn(Flow, Flow.body(Id), Fields, Id == Flaw.In ? Flaw.At : None,
                   0))
      return true;
  return false;
}

/// True if the result goes on to address memory, or to guard that, close to
/// where it was read. Offsets on a disk are mostly compared to order them.
bool mayOverrun(const FunctionCheck &In, const TaintedUse &Use,
                const Node &Arithmetic) {
  if (Use.What.Hops > 0)
    return false;
  const Node &Test = In.Code[Use.At];
  return Use.How <= Sink::Size ||
         (Use.How == Sink::Comparison && Arithmetic.is(NodeKind::Add) &&
          Arithmetic.Bits <= 32 &&
          !In.Api.data(Use.What.History->origin()).IsStored &&
          !constantAt(In.Code, Arithmetic.B) && !constantAt(In.Code, Test.B));
}

void checkUntrustedArithmetic(FunctionCheck &In) {
  for (const TaintedUse &Use : In.Does.Untrusted.Uses) {
    const TraceStep *Flaw = Use.What.Flaw;
    if (!Flaw)
      continue;
    const Node &At = In.Flow.body(Flaw->In)[Flaw->At];
    if (!matters(*Flaw, At, In.Id, Use.How) ||
        (Flaw->In == In.Id && testsForWrap(In.Code, At, Use)) ||
        isValidatedNearby(In.Flow, *Flaw))
      continue;
    Finding &Found = In.report(At.is(NodeKind::Cast) ? "untrusted-narrowing"
                                                     : "untrusted-wrap",
                               At.Line, "{} and is then {}; it comes from {}",
                               describeStep(In.Flow, *Flaw), In.describe(Use),
                               In.text(Flaw->origin()));
    addHistory(In.Flow, Use.What, Found);
    Found.Checked = !mayOverrun(In, Use, At);
    if (!Found.Checked)
      noteValidation(In, Use, Limit::Upper, Found);
    Found.step(In.Code[Use.At].Line, "it is " + In.describe(Use)).In = Flaw->In;
  }
}

} // namespace

const Detector UntrustedArithmetic{
    {{"untrusted-wrap", "untrusted",
      "arithmetic on an unbounded untrusted value can wrap", 4, 10},
     {"untrusted-narrowing", "untrusted",
      "an unbounded untrusted value loses its high bits", 1, 2}},
    checkUntrustedArithmetic};

} // namespace kreach::detectors
