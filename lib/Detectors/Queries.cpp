#include "kreach/Detectors/Queries.h"
#include "kreach/Support/Json.h"

namespace kreach {

std::string signalSummary(const Signals &Found, const Signal &Hit) {
  std::string_view Text = Found.graph().text(Hit.Summary);
  return Hit.kind().suspects() ? std::string(Text)
                               : fmt::format("{} ({})", Hit.kind().Claim, Text);
}

Json signalJson(const Signals &Found, const Signal &Hit) {
  const Graph &Calls = Found.graph();
  Json Chain = Json::array();
  for (const SignalStep &Step : Found.chainOf(Hit))
    Chain.push_back({{"function", Calls.name(Step.In)},
                     {"file", Calls.file(Step.In)},
                     {"line", Step.Line},
                     {"note", Calls.text(Step.Note)}});
  return {{"name", Hit.kind().Name},    {"function", Calls.name(Hit.In)},
          {"file", Calls.file(Hit.In)}, {"line", Hit.Line},
          {"group", Hit.kind().Group},  {"checked", Hit.Checked != 0},
          {"warning", Hit.isWarning()}, {"summary", signalSummary(Found, Hit)},
          {"chain", std::move(Chain)}};
}

std::string signalText(const Signals &Found, const Signal &Hit) {
  const Graph &Calls = Found.graph();
  std::string Text = fmt::format("{}, line {}: {}\n", Hit.kind().Name, Hit.Line,
                                 signalSummary(Found, Hit));
  for (const SignalStep &Step : Found.chainOf(Hit))
    Text += fmt::format("  {}:{} {}: {}\n", Calls.file(Step.In), Step.Line,
                        Calls.name(Step.In), Calls.text(Step.Note));
  return Text;
}

} // namespace kreach
