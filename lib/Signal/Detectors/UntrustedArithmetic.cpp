// Arithmetic that can wrap, or a conversion that drops bits, on an untrusted
// value with no upper bound, where the result then matters. It is reported at
// the arithmetic.
#include "Detectors.h"

namespace kreach::detect {

namespace {

bool matters(const TraceStep &Flaw, const Node &At, FunctionId User, Sink How) {
  if (Flaw.What == TraceStep::Event::Narrowed)
    return true;
  // Sequence numbers and counters wrap by design, and are stored. A difference
  // that is compared is usually being checked for just that.
  return How < Sink::Comparison ||
         (How == Sink::Comparison && Flaw.In == User &&
          !At.is(NodeKind::Subtract));
}

} // namespace

void findUntrustedArithmetic(Analysis &Whole, const TaintAnalysis &Flow) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const TaintedUse &Use : Flow.usesIn(Id)) {
      if (Use.What.Flaw == None)
        continue;
      const TraceStep &Flaw = Flow[Use.What.Flaw];
      const Node &At = Whole.body(Flaw.In)[Flaw.At];
      if (!matters(Flaw, At, Id, Use.How))
        continue;
      std::string Becomes = describeSink(Whole, Code, Use);
      Finding Found{At.is(NodeKind::Cast) ? Kind::UntrustedNarrowing
                                          : Kind::UntrustedWrap,
                    Flaw.In, At.Line,
                    fmt::format("{} and is then {}; it comes from {}",
                                Flow.describe(Flaw), Becomes,
                                Flow.originOf(Use.What.Trace)),
                    Flow.chainOf(Use.What.Trace)};
      Found.Chain.push_back({Id, Code[Use.At].Line, "it is " + Becomes});
      Whole.report(Found);
    }
  }
}

} // namespace kreach::detect
