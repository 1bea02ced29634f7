// A small model has a short context and a CPU pays for each token, so the
// question holds what kreach read from the report, and not the report.
#include "kreach/Advise/LlmDiagnosis.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Regex.h"

namespace kreach {
namespace {

constexpr unsigned SitesForLlm = 8;

/// Text from a report or a mail can neither start a line of its own, nor hold
/// a mark such as <|im_end|>, which a server would read as the end of a turn.
std::string questionLine(std::string_view Text, size_t Longest = 200) {
  static const Regex Mark(R"(<\|)");
  return Mark.replace(oneLine(Text, Longest), "< |") + '\n';
}

std::string joinFirst(std::span<const std::string> Items, size_t Most,
                      std::string_view Between = ", ") {
  return join(Items.first(std::min(Items.size(), Most)), Between);
}

std::string crashForLlm(const Advice &Given) {
  const CrashReport &Report = Given.Report;
  std::string Text = questionLine(Report.Title);
  auto Row = [&](std::string_view Label, const std::string &What) {
    if (!What.empty())
      Text += questionLine(fmt::format("{}: {}", Label, What));
  };
  Row("type", Report.Type);
  Row("object", describe(Report.Object));
  Row("struct",
      Given.Found.Field.empty() ? Given.Found.Record : Given.Found.Field);
  Row("locks", joinFirst(Report.Locks, 3));
  Row("syscall", Given.Found.Syscall);
  for (StackRole Role : {StackRole::Crash, StackRole::Allocation,
                         StackRole::Free, StackRole::Rival}) {
    std::vector<std::string> Names;
    for (const Frame &At : Report.frames(Role))
      if (!isMachinery(At))
        Names.push_back(At.Function);
    Row(nameOf(Role),
        joinFirst(Names, Role == StackRole::Crash ? 3 : 2, " < "));
  }
  return Text;
}

/// A site's first clue, and the next ones while the line stays short.
std::string cluesForLlm(const FixSite &Site) {
  constexpr size_t Longest = 80, LongestWithMore = 64;
  std::string Text;
  for (const std::string &Reason : Site.Reasons)
    if (Text.empty())
      Text = ": " + oneLine(Reason, Longest);
    else if (Text.size() + Reason.size() <= LongestWithMore)
      Text += "; " + Reason;
  return Text;
}

std::string sitesForLlm(std::span<const FixSite> Sites) {
  std::string Text;
  for (const FixSite &Site :
       Sites.first(std::min<size_t>(Sites.size(), SitesForLlm)))
    Text += questionLine(fmt::format("\"{}\" {}{}", Site.Place.Function,
                                     Site.Place.File, cluesForLlm(Site)));
  return Text;
}

std::string pastBugForLlm(const Lifecycle &Life) {
  if (!Life.Fix && Life.Versions.empty())
    return "";
  const PatchShape &Shape = Life.Fix ? Life.Fix->Shape : Life.Versions[0].Shape;
  std::string Text =
      Life.Bug.Type + ": " +
      oneLine(Life.Fix ? Life.Fix->Title : Life.Versions[0].Title, 80);
  if (!Shape.Functions.empty())
    Text += "; in " + joinFirst(mapped(Shape.Functions, &Frame::Function), 2);
  if (!Shape.Patterns.empty() && Shape.Patterns[0] != "other")
    Text += "; " + Shape.Patterns[0];
  if (std::vector<std::string> Met = concernsMet(Life); !Met.empty())
    Text += "; concerns: " + joinFirst(Met, 3);
  return questionLine(Text, 300);
}

std::string memoryForLlm(const Advice &Given) {
  constexpr size_t Most = 3;
  if (!Given.PastBugs)
    return "";
  std::string Text;
  for (const SimilarBug &Like :
       std::span(Given.Similar).first(std::min(Given.Similar.size(), Most)))
    Text += pastBugForLlm(Like.Life);
  // In quotes, as the sites are, it is the same tokens as in the answer.
  if (!Given.Strategies.empty())
    Text += questionLine(
        fmt::format(R"(usual "fix":"{}")", Given.Strategies.front().Pattern));
  return Text +
         questionLine("usual concerns: " +
                      join(mapped(Given.Concerns, &Concern::Reason), ", "));
}

} // namespace

Advice adviceForLlm(Advisor &Taught, const CrashReport &Report,
                    const std::string &Before) {
  return Taught.advise(
      Report, nullptr,
      {.Before = Before, .MaxSites = SitesForLlm, .WithPath = false});
}

const Json &diagnosisSchema() {
  static const Json Schema =
      readJson(profilesDirectory() / "schemas/advisor-answer.json", MiB);
  return Schema;
}

std::string diagnosisQuestion(const Advice &Given, AskedParts Asked) {
  auto Choices = [](bool IsAsked, std::string_view List) {
    return IsAsked ? join(loose::texts(diagnosisSchema(), List), ", ") : "";
  };
  return std::string(trim(renderTemplate(
      "advisor.md",
      {{"kinds", Choices(Asked.Fix, "/properties/fix/enum")},
       {"reasons", Choices(Asked.Concerns, "/properties/concerns/items/enum")},
       {"crash", crashForLlm(Given)},
       {"sites", sitesForLlm(Given.Sites)},
       {"memory", memoryForLlm(Given)}})));
}

RunResult askForDiagnosis(const Runner &Served, const Advice &Given,
                          std::chrono::milliseconds Timeout) {
  return Served.run({.Prompt = diagnosisQuestion(Given),
                     .AnswerSchema = dumpJson(diagnosisSchema(), -1),
                     .Check = [](const std::string &) { return ""; },
                     .Timeout = Timeout});
}

} // namespace kreach
