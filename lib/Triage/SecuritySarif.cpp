#include "kreach/Detectors/Signals.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Sarif.h"
#include "kreach/Support/Text.h"
#include "kreach/Triage/Security.h"
#include <fmt/core.h>
#include <map>

namespace kreach {

std::string_view nameOf(SecurityFinding::Effect Does) {
  constexpr std::string_view Names[] = {"widens", "adds", "narrows", "removes"};
  return Names[size_t(Does)];
}

static Json sarifRuleOf(const SecurityFinding &Found) {
  for (const SignalKind &Kind : signalKinds())
    if (Kind.Name == Found.Detector)
      return sarifRule(Kind.Name, Kind.Claim, Kind.Group);
  return sarifRule("wider-access",
                   "code asks for less privilege than before the change",
                   "authority");
}

Json securitySarif(const SecurityReport &Report, const fs::path &Root) {
  Json Rules = Json::array(), Results = Json::array();
  std::map<std::string, size_t> RuleOf, Occurrences;
  for (const SecurityFinding &Found : Report.Findings) {
    if (!Found.isNew() || Results.size() == MaxSarifResults)
      continue;
    auto [Rule, IsNew] = RuleOf.try_emplace(Found.Detector, Rules.size());
    if (IsNew)
      Rules.push_back(sarifRuleOf(Found));
    std::string Identity =
        fmt::format("{} {} {} {}", Found.Detector, Found.File, Found.Function,
                    trim(Found.Code));
    Json Result{
        {"ruleId", Rules[Rule->second]["id"]},
        {"ruleIndex", Rule->second},
        {"level", "warning"},
        {"message",
         sarifMessage(fmt::format("In {}, {}.", Found.Function, Found.Detail))},
        {"locations", Json::array({sarifLocation({{"file", Found.File},
                                                  {"line", Found.Line},
                                                  {"text", Found.Code}})})},
        {"partialFingerprints",
         {{SarifFingerprint,
           fmt::format("{:016x}", mixHash(hashBytes(Identity),
                                          Occurrences[Identity]++))}}}};
    for (const SecurityFinding::Step &Step : Found.Chain) {
      Json Location = sarifLocation({{"file", Step.File}, {"line", Step.Line}});
      Location["message"] = sarifMessage(Step.Note);
      Result["codeFlows"][0]["threadFlows"][0]["locations"].push_back(
          {{"location", std::move(Location)}});
    }
    Results.push_back(std::move(Result));
  }
  Json Log = sarifLog(version(), Root.string(), "triage", std::move(Rules)),
       Gaps = Json::array();
  for (const std::string &Gap : Report.Unchecked)
    Gaps.push_back({{"message", sarifMessage("Not checked: " + Gap)}});
  Log["runs"][0]["invocations"][0] = {
      {"executionSuccessful", true},
      {"toolExecutionNotifications", std::move(Gaps)}};
  Log["runs"][0]["results"] = std::move(Results);
  return Log;
}

} // namespace kreach
