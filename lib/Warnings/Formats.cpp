#include "kreach/Warnings/Formats.h"
#include "StoredKeys.h"
#include "kreach/Detectors/Queries.h"
#include "kreach/Index/Queries.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Sarif.h"
#include <cmath>

namespace kreach {
namespace {

double toHundredths(double Value) { return std::round(Value * 100) / 100; }

Json locationOf(const Index &Kernel, FunctionId In, uint32_t Line) {
  std::string_view File = Kernel.graph().file(In);
  const std::vector<std::string> &Lines = Kernel.sourceLines(File);
  return sarifLocation(
      {{"file", File},
       {"line", Line},
       {"text", Line - 1 < Lines.size() ? Lines[Line - 1] : ""}});
}

Json resultOf(const Index &Kernel, const Warning &One, size_t Rule) {
  const Graph &Calls = Kernel.graph();
  Json Result{{"ruleId", One.Key.Detector},
              {"ruleIndex", Rule},
              {"level", "warning"},
              {"rank", std::round(One.Priority * 100)},
              {"message", sarifMessage(fmt::format(
                              "In {}, {}. Access: {}.", One.Key.Function,
                              Calls.text(One.Hit.Summary),
                              accessText(Kernel.reach()[One.Hit.In])))},
              {"locations",
               Json::array({locationOf(Kernel, One.Hit.In, One.Hit.Line)})},
              {"partialFingerprints", {{SarifFingerprint, One.Key.id()}}}};
  Json Steps = Json::array();
  for (const SignalStep &Step :
       Signals(Calls, Kernel.tables()).chainOf(One.Hit)) {
    Json Location = locationOf(Kernel, Step.In, Step.Line);
    Location["message"] = sarifMessage(Calls.text(Step.Note));
    Steps.push_back({{"location", std::move(Location)}});
  }
  if (!Steps.empty())
    Result["codeFlows"][0]["threadFlows"][0]["locations"] = std::move(Steps);
  if (!One.Dismissed.empty())
    Result["suppressions"][0] = {{"kind", "external"},
                                 {"justification", One.Dismissed}};
  return Result;
}

} // namespace

Styled warningText(const Index &Kernel, const Warning &One) {
  const Graph &Calls = Kernel.graph();
  Styled Text =
      Styled(fmt::format("{}:{}", One.Key.File, One.Hit.Line), Style::Place) +
      ": " + Styled(One.Key.Detector, Style::Warning) + " in " +
      Styled(One.Key.Function, Style::Name) + "  " +
      Styled(One.Key.id(), Style::Faint) +
      fmt::format("\n  {}\n  access: {}\n", Calls.text(One.Hit.Summary),
                  accessText(Kernel.reach()[One.Hit.In]));
  if (!One.Dismissed.empty())
    Text +=
        "  " +
        Styled("dismissed: " + oneLine(One.Dismissed, 4 * KiB), Style::Good) +
        "\n";
  for (const SignalStep &Step :
       Signals(Calls, Kernel.tables()).chainOf(One.Hit))
    Text +=
        Step.In == One.Hit.In
            ? fmt::format("    line {}: {}\n", Step.Line, Calls.text(Step.Note))
            : fmt::format("    {}:{} {}: {}\n", Calls.file(Step.In), Step.Line,
                          Calls.name(Step.In), Calls.text(Step.Note));
  return Text;
}

Json warningJson(const Index &Kernel, const Warning &One) {
  Json Row = keyJson(One.Key);
  Json Hit = signalJson({Kernel.graph(), Kernel.tables()}, One.Hit),
       Owner =
           functionJson(Kernel.graph(), One.Hit.In, Kernel.reach()[One.Hit.In]);
  for (const char *Name : {"line", "group", "summary"})
    Row[Name] = std::move(Hit[Name]);
  for (const char *Name : {"status", "actors", "needs", "confidence"})
    Row[Name] = std::move(Owner[Name]);
  Row["precision"] = toHundredths(One.Hit.kind().precision());
  Row["priority"] = toHundredths(One.Priority);
  Row["dismissed"] = One.Dismissed.empty() ? Json() : Json(One.Dismissed);
  Row["chain"] = std::move(Hit["chain"]);
  return Row;
}

std::vector<WarningKey> readSavedWarnings(const fs::path &File) {
  std::vector<WarningKey> Keys;
  Json Saved = readKeys(
      File, "kreach.warnings/1", "warnings",
      [&](WarningKey Key, const Json &) { Keys.push_back(std::move(Key)); });
  if (member(Saved, "total") > Keys.size())
    warn("{} was cut short by --limit, so old warnings will count as new",
         File.string());
  return Keys;
}

Json warningsSarif(const Index &Kernel, std::span<const Warning> Found) {
  if (Found.size() > MaxSarifResults) {
    warn("SARIF takes only the first {} warnings", MaxSarifResults);
    Found = Found.first(MaxSarifResults);
  }
  Json Rules = Json::array(), Results = Json::array();
  std::map<uint16_t, size_t> RuleOfKind;
  for (const Warning &One : Found) {
    auto [Rule, IsNew] = RuleOfKind.try_emplace(One.Hit.Kind, Rules.size());
    if (IsNew)
      Rules.push_back(sarifRule(One.Hit.kind().Name, One.Hit.kind().Claim,
                                One.Hit.kind().Group));
    Results.push_back(resultOf(Kernel, One, Rule->second));
  }
  Json Log = sarifLog(version(), Kernel.tree().root().string(), "warnings",
                      std::move(Rules));
  Log["runs"][0]["results"] = std::move(Results);
  return Log;
}

} // namespace kreach
