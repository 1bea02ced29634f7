// A review as SARIF.
#include "kreach/Support/Sarif.h"
#include "Description.h"
#include "kreach/Report/Report.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Http.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct SarifRule {
  const char *Id, *Level;
  /// Null for what makes no claim about security.
  const char *Severity;
  const char *Short, *Full;
};

constexpr SarifRule SarifRules[] = {
    {"cve_candidate", "error", "7.0", "Possible security bug",
     "A reviewer judged this a security bug. The answer quotes this code and "
     "shows a way to it, and nothing that it cites is contradicted."},
    {"plausible_security_bug", "warning", "5.0", "Plausible security bug",
     "A reviewer judged this a security bug under an assumption. The answer "
     "quotes this code and shows a way to it, and nothing is contradicted."},
    {"unverified_finding", "note", nullptr, "Finding with no checked evidence",
     "A reviewer judged this a security bug. Nothing is contradicted, but no "
     "confirmed quotation and entry point or path tie it to this code."},
    {"unsupported_finding", "note", nullptr, "Finding with faulty evidence",
     "A reviewer judged this a security bug, but evidence is missing or is "
     "contradicted by the source or the call graph."},
    {"latent_bug", "note", nullptr, "Latent bug",
     "A reviewer found a defect that no actor can turn into harm today."},
    {"review_target", "note", nullptr, "Worth reviewing",
     "This code ranks high and has no conclusive verdict yet. A rank orders "
     "the work and is not a finding."}};

Json sarifFlows(const Json &Route) {
  Json Steps = Json::array();
  for (const Json &Step : Route["steps"]) {
    std::string Label = fmt::format("{} ({})", Step.value("function", ""),
                                    Step.value("edge", ""));
    for (const Json &Gate : Route["gates"])
      if (Gate["file"] == Step["file"] && Gate["line"] == Step["line"])
        Label += "; gate: " + Gate.value("detail", "");
    Json Location = sarifLocation(Step);
    Location["message"] = sarifMessage(Label);
    Steps.push_back({{"location", Location}});
  }
  std::string Title =
      (Route["doubts"].empty() ? "Reached by " : "Doubtfully reached by ") +
      Route.value("actor", "");
  if (const Json &Way = Route["entry"]; Way.is_object())
    Title += fmt::format(", through {} {}", Way.value("kind", ""),
                         Way.value("name", ""));
  for (const Json &Gate : Route["gates"])
    Title += "; " + Gate.value("detail", "");
  return Json::array(
      {{{"message", sarifMessage(Title)},
        {"threadFlows", Json::array({{{"locations", Steps}}})}}});
}

Json unitPlace(const Json &Reviewed) {
  Json Place{{"file", Reviewed["path"]}, {"line", Reviewed["line"]}};
  if (!Reviewed["source"].empty())
    Place.update({{"line", Reviewed["source"][0][0]},
                  {"text", Reviewed["source"][0][1]}});
  return Place;
}

/// What a reader must know if the tree no longer has the code at these lines.
std::string driftSentence(const Json &Tree) {
  if (Tree["state"] == "moved")
    return fmt::format(" The lines are those that were reviewed; the function "
                       "has since moved to line {}.",
                       Tree["line"].get<unsigned>());
  return Tree["state"] == "changed" ? " The lines are those that were "
                                      "reviewed; the code has changed since."
                                    : "";
}

class SarifResults {
public:
  void addUnit(const Json &Reviewed) {
    bool Settled = false;
    for (const Json &Made : Reviewed["verdicts"]) {
      // A refutation is a result only if it is itself a finding.
      if (Made["superseded"] == true ||
          Made["verdict"] == "needs_more_context" ||
          (Made.contains("outcome") && Made["support"].is_null()))
        continue;
      Settled |=
          Made["outdated"] == false || Made["verdict"] != "not_cve_candidate";
      if (Made["verdict"] != "not_cve_candidate" &&
          Made["merged_into"].is_null())
        addVerdict(Reviewed, Made);
    }
    if (!Settled)
      addTarget(Reviewed);
  }

  /// For each rule, its results as text.
  std::array<std::vector<std::string>, std::size(SarifRules)> ByRule;

private:
  void add(const Json &Result) {
    if (auto &Texts = ByRule[Result["ruleIndex"].get<size_t>()];
        Texts.size() < MaxSarifResults)
      Texts.push_back(dumpJson(Result, -1));
  }

  Json resultOf(const std::string &RuleId, const std::string &Text,
                const Json &Place, const Json &Route, const Json &Reviewed,
                const Json &Tree) {
    std::string Drifted = driftSentence(Tree);
    const SarifRule *Rule =
        std::ranges::find(SarifRules, RuleId, &SarifRule::Id);
    // No line number goes in, so an alert survives edits above it.
    uint64_t Hash = hashBytes(dumpJson(
        {Place["file"], Reviewed["function"], Place.value("text", "")}));
    Json Result{{"ruleId", RuleId},
                {"ruleIndex", Rule - SarifRules},
                {"level", Rule->Level},
                {"message", sarifMessage(Text + Drifted)},
                {"locations", Json::array({sarifLocation(Place)})},
                {"partialFingerprints",
                 {{SarifFingerprint,
                   fmt::format("{:016x}:{}", Hash, ++Occurrences[Hash])}}},
                {"properties",
                 {{"rank", Reviewed["rank"]},
                  {"score", Reviewed["score"]},
                  {"tree", Tree["state"]}}}};
    // A path has the tree's lines, which must not be mixed with earlier ones.
    if (!Route.is_null() && !Route["steps"].empty() && Drifted.empty())
      Result["codeFlows"] = sarifFlows(Route);
    return Result;
  }

  void addVerdict(const Json &Reviewed, const Json &Made) {
    const Json &Places = Made["places"], &Code = reviewedCodeOf(Reviewed, Made);
    std::string Target = Made["target"], Judged = Made["verdict"];
    auto Own =
        std::find_if(Places.begin(), Places.end(), [&](const Json &Place) {
          return Place["file"] == Code["path"];
        });
    const Json &Mark = Made["mark"], &Refutation = Made["refutation"];
    bool IsValidated = !Mark.is_null() && Made["stands"] == true;
    std::string Rule = Made["supported"] == false && !IsValidated
                           ? Made["support"].get<std::string>() + "_finding"
                           : Judged;
    Json Result = resultOf(
        Rule,
        fmt::format("{} in {}: {} Evidence check: {}.{} {}", Judged, Target,
                    oneLine(Made.value("notes", ""), 2 * KiB),
                    evidenceFrom(Made["evidence"]).summary(),
                    Refutation.is_null()
                        ? ""
                        : fmt::format(" Refutation: {}.",
                                      Refutation.value("outcome", "")),
                    Mark.is_null() ? "A person must validate it."
                                   : fmt::format("A person has marked it {}.",
                                                 Mark.value("mark", ""))),
        Own != Places.end() ? *Own
                            : unitPlace(Code["path"] == "" ? Reviewed : Code),
        Code["route"], Reviewed, Made["tree"]);
    Result["properties"]["bucket"] = Made["classification"]["bucket"];
    Result["properties"].update(
        {{"id", Made["id"]}, {"merged", Made["merged"]}});
    if (Made["stands"] == false) {
      // Not every viewer heeds a suppression.
      Result["level"] = "note";
      Result["suppressions"].push_back(
          {{"kind", "external"},
           {"justification",
            Mark.is_null()
                ? "Refuted: " +
                      oneLine(Refutation.value("summary", ""), 2 * KiB)
                : "Marked false: " +
                      oneLine(Mark.value("notes", ""), 2 * KiB)}});
    }
    for (size_t Id = 0; const Json &Place : Places) {
      Json Related = sarifLocation(Place);
      Related.update(
          {{"id", ++Id}, {"message", sarifMessage(Place.value("shows", ""))}});
      Result["relatedLocations"].push_back(std::move(Related));
      // GitHub shows only the related locations that the message links to.
      Result["message"]["text"].get_ref<std::string &>() +=
          fmt::format("{} [{}:{}]({})", Id == 1 ? " It cites" : ",",
                      percentEncode(Place["file"].get<std::string>(), "/"),
                      Place["line"].get<unsigned>(), Id);
    }
    add(Result);
  }

  void addTarget(const Json &Reviewed) {
    const Json &Name = Reviewed["function"].is_null() ? Reviewed["path"]
                                                      : Reviewed["function"];
    add(resultOf(
        "review_target",
        fmt::format(
            "{} is rank {} for review; this is not a finding. {}.",
            Name.get<std::string>(), Reviewed["rank"].get<unsigned>(),
            join(Reviewed["reasons"].get<std::vector<std::string>>(), "; ")),
        unitPlace(Reviewed), Reviewed["route"], Reviewed, Reviewed["tree"]));
  }

  std::map<uint64_t, unsigned> Occurrences;
};

Json sarifRules(const std::string &Notice) {
  Json Rules = Json::array();
  for (const SarifRule &Rule : SarifRules) {
    Json Each{{"id", Rule.Id},
              {"shortDescription", {{"text", Rule.Short}}},
              {"fullDescription", {{"text", Rule.Full}}},
              {"help", {{"text", Rule.Severity ? Notice : Rule.Full}}},
              {"defaultConfiguration", {{"level", Rule.Level}}}};
    if (Rule.Severity)
      Each["properties"] = {{"security-severity", Rule.Severity},
                            {"tags", Json::array({"security"})}};
    Rules.push_back(std::move(Each));
  }
  return Rules;
}

} // namespace

std::string sarifReport(Review &Work) {
  Description Described(Work);
  Json Head = Described.head();
  SarifResults Found;
  std::vector<unsigned> Ranks = Described.ranks(MaxSarifResults);
  std::ranges::sort(Ranks);
  for (unsigned Rank : Ranks)
    Found.addUnit(Described.unit(Rank, Description::Detail::Source));

  std::string Log =
      dumpJson(sarifLog(Head["kreach"].get<std::string>(),
                        Head["repo_root"].get<std::string>(),
                        "review/" + Head["profile"].get<std::string>(),
                        sarifRules(Head["notice"]))) +
      '\n';
  // The results are the last list, and go into it a line each.
  size_t At = Log.rfind("[]") + 1, Size = Log.size(), Count = 0;
  std::string End = Log.substr(At);
  Log.resize(At);
  for (const std::vector<std::string> &Texts : Found.ByRule)
    for (const std::string &Text : Texts)
      Size += Text.size() + 2;
  Log.reserve(Size);
  for (const std::vector<std::string> &Texts : Found.ByRule)
    for (const std::string &Text : Texts)
      if (Count++ < MaxSarifResults)
        (Log += Count > 1 ? ",\n" : "\n") += Text;
  if (std::max<size_t>(Count, Work.session().manifest().Candidates.size()) >
      MaxSarifResults)
    warn("SARIF takes at most {} results, findings first", MaxSarifResults);
  Log += End;
  return Log;
}

} // namespace kreach
