// An untrusted value that is a length, an index, an allocation's size or a
// shift count. It is marked checked if an upper bound was met on the way;
// whether that bound is the right one is for the reviewer to say.
#include "Detectors.h"

namespace kreach::detect {

std::string describeSink(const Analysis &Whole, const Body &Code,
                         const TaintedUse &Use) {
  const Node &At = Code[Use.At];
  switch (Use.How) {
  case Sink::Length:
    return fmt::format("the length of {}", Whole.calledName(At));
  case Sink::Size:
    return fmt::format("the size of {}", Whole.calledName(At));
  case Sink::Index:
    return fmt::format("an {} into {}",
                       At.is(NodeKind::Index) ? "index" : "offset",
                       Whole.spelled(Code, At.A));
  case Sink::Shift:
    return "a shift count";
  case Sink::Comparison:
    return "one side of a bounds check";
  default:
    return "stored in " + Whole.spelled(Code, At.A);
  }
}

void findUntrustedUses(Analysis &Whole, const TaintAnalysis &Flow) {
  for (FunctionId Id : Whole.Order) {
    const Body &Code = Whole.body(Id);
    for (const TaintedUse &Use : Flow.usesIn(Id)) {
      if (Use.How >= Sink::Comparison)
        continue;
      std::string Becomes =
          fmt::format("{} is {}", Whole.spelled(Code, bare(Code, Use.Value)),
                      describeSink(Whole, Code, Use));
      Finding Found{
          Kind(size_t(Kind::UntrustedLength) + size_t(Use.How)),
          Id,
          Code[Use.At].Line,
          fmt::format("{}; it comes from {}, {}", Becomes,
                      Flow.originOf(Use.What.Trace),
                      Use.What.bounded() ? "past an upper bound"
                      : Use.What.HasUpper
                          ? "and its only bound is signed"
                          : "and no upper bound was found on the way"),
          Flow.chainOf(Use.What.Trace),
          Use.What.bounded()};
      Found.Chain.push_back({Id, Found.Line, Becomes});
      Whole.report(Found);
    }
  }
}

} // namespace kreach::detect
