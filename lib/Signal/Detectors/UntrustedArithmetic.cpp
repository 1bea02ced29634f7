// Arithmetic that can wrap, or a conversion that drops bits, on an untrusted
// value with no upper bound, where the result then matters. It is reported at
// the arithmetic.
#include "Detectors.h"

namespace kreach::detect {

void findUntrustedArithmetic(Analysis &Whole, const TaintAnalysis &Flow) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const TaintedUse &Use : Flow.usesIn(Id)) {
      if (Use.What.Flaw == None)
        continue;
      const TraceStep &Flaw = Flow[Use.What.Flaw];
      bool Wraps = Flaw.What == TraceStep::Event::Wrapped;
      // Sequence numbers and counters wrap by design, and are stored.
      if (Wraps && Use.How == Sink::Store)
        continue;
      const Body &Where = Whole.body(Flaw.In);
      const Node &At = Where[Flaw.At];
      std::string Becomes = describeSink(Whole, Code, Use);
      Finding Found{Wraps ? Kind::UntrustedWrap : Kind::UntrustedNarrowing,
                    Flaw.In, At.Line,
                    fmt::format("{}, from {}, {} {} bits and is then {}",
                                Whole.spelled(Where, Wraps ? Flaw.At : At.A),
                                Flow.originOf(Use.What.Trace),
                                Wraps ? "can wrap at" : "is cut to", At.Bits,
                                Becomes),
                    Flow.chainOf(Use.What.Trace)};
      Found.Chain.push_back({Id, Code[Use.At].Line, "it is " + Becomes});
      Whole.report(Found);
    }
  }
}

} // namespace kreach::detect
