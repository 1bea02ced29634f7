#include "Detector.h"

namespace kreach::detectors {

std::string BodyText::spelled(NodeId Id) const {
  constexpr size_t Longest = 70;
  std::string Text = spell(Code, Id, Flow.Linked.Symbols);
  if (Text.size() > Longest)
    Text.replace(Longest - 3, std::string::npos, "...");
  return Text;
}

std::string BodyText::describe(const Release &Gone) const {
  return fmt::format("{} {} {}", calledName(Code[Gone.Call]),
                     Gone.How == Drop::Free  ? "frees"
                     : Gone.How == Drop::Put ? "drops a reference to"
                                             : "hands off",
                     spelled(Gone.Object));
}

std::string BodyText::describe(const TaintedUse &Use) const {
  const Node &At = Code[Use.At];
  switch (Use.How) {
  case Sink::Length:
    return fmt::format("the length of {}", calledName(At));
  case Sink::Size:
    return fmt::format("the size of {}", calledName(At));
  case Sink::Index:
    return fmt::format("an {} into {}",
                       At.is(NodeKind::Index) ? "index" : "offset",
                       spelled(At.A));
  case Sink::Shift:
    return "a shift count";
  case Sink::Divisor:
    return "a divisor";
  case Sink::Count:
    return "the limit of " + spelled(At.A);
  case Sink::Step:
    return "the step of " + spelled(At.A);
  case Sink::Assertion:
    return fmt::format("tested by {}", text(At.Macro));
  case Sink::String:
    return fmt::format("read as a string by {}", calledName(At));
  case Sink::Comparison:
    return "one side of a bounds check";
  default:
    return "stored in " + spelled(At.A);
  }
}

std::string describeStep(const ProgramFlow &Flow, const TraceStep &One) {
  using enum TraceStep::Event;
  BodyText In{Flow, Flow.body(One.In)};
  std::string_view Detail = In.text(One.Detail);
  if (One.What == Parameter)
    return fmt::format("{} is {}", In.text(In.Code.Locals[One.At].Name),
                       Detail);
  const Node &At = In.Code[One.At];
  std::string Text = In.spelled(One.At),
              Written = At.Macro ? std::string(In.text(At.Macro)) : Text;
  switch (One.What) {
  case Source:
    return fmt::format("{} reads {}", Written, Detail);
  case Assigned:
    return "sets " + In.spelled(At.A);
  case Passed:
    return fmt::format("passed to {}", Detail);
  case Returned:
    return "returned";
  case Loaded:
    return "read back from " + Text;
  case Compared:
  case FieldCompared:
    return "check: " + Written;
  case CalleeCompares:
    return fmt::format("check: {} compares it", In.calledName(At));
  case PolicyLimits:
    return fmt::format("check: {} limits it", Detail);
  case Masked:
    return "check: limited by " + Written;
  case Wrapped:
    return At.is(NodeKind::Subtract)
               ? Text + " can go below zero"
               : fmt::format("{} can wrap at {} bits", Written, At.Bits);
  default:
    return fmt::format("{} is cut to {} bits", In.spelled(At.A), At.Bits);
  }
}

void addHistory(const ProgramFlow &Flow, const Taint &What, Finding &To) {
  constexpr size_t Longest = 14;
  std::vector<Finding::Step> &Chain = To.Chain;
  for (const TraceStep *One = What.History.get(); One;
       One = One->Before.get()) {
    if (One->What == TraceStep::Event::FieldCompared)
      continue;
    const Body &Code = Flow.body(One->In);
    Finding::Step Next{One->In,
                       One->What == TraceStep::Event::Parameter
                           ? Code.Line
                           : Code[One->At].Line,
                       describeStep(Flow, *One)};
    if (Chain.empty() || Chain.back().In != Next.In ||
        Chain.back().Line != Next.Line)
      Chain.push_back(std::move(Next));
    else if (Chain.back().Note.find(Next.Note) == std::string::npos)
      Chain.back().Note.insert(0, Next.Note + "; ");
  }
  std::ranges::reverse(Chain);
  if (Chain.size() > Longest)
    Chain.erase(Chain.begin() + Longest / 2, Chain.end() - Longest / 2);
}

} // namespace kreach::detectors
