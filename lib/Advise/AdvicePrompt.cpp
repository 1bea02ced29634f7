#include "AdviceParts.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

std::string fencedIfAny(const std::string &Text) {
  return Text.empty() ? "" : fenced(Text);
}

/// Whole lines from the top, within \p Tokens.
std::string cutToFit(std::string_view Text, size_t Tokens) {
  std::string Head(headWithin(Text, Tokens));
  return Head.size() < Text.size() ? Head + "[cut to fit the budget]\n" : Head;
}

/// Registers, shadow bytes and the sanitizer's frames cost many tokens.
std::string reportInBrief(const CrashReport &Report) {
  static const Regex Dump(
      R"(^\s*>?(?:[A-Z][A-Z\d]{1,2}: +[0-9a-f]{4}|Code: |[0-9a-f]{16}: )"
      R"(|\*? *[0-9a-f]{1,2}:\t|Hardware name:)|^=+$)");
  static const Regex Reporter(
      R"( (?:mm/k[am]san/|lib/dump_stack|kernel/kcsan/))");
  std::string Text;
  for (std::string_view Line : splitLines(Report.Text))
    if (!Dump.matches(Line) && !Reporter.matches(Line))
      (Text += Line) += '\n';
  return Text;
}

} // namespace

std::string advicePrompt(const Index &Kernel, const Advice &Given,
                         unsigned Budget, const fs::path &Templates) {
  Json Values = {
      {"version", Kernel.origin().Build.Version},
      {"report", fenced(cutToFit(reportInBrief(Given.Report), Budget / 4))},
      {"diagnosis", fenced(diagnosisText(Kernel, Given))},
      {"sites", fencedIfAny(sitesText(Given.Sites))},
      {"concerns", fencedIfAny(concernsText(Given.Concerns))},
      {"draft", Given.Review
                    ? fenced(cutToFit(Given.Review->Diff, Budget / 6), "diff") +
                          fenced(draftText(*Given.Review))
                    : ""},
      {"advisor",
       fencedIfAny(cutToFit(llmDiagnosisText(Given.FromLlm), Budget / 8))}};
  auto Render = [&] { return renderTemplate("repair.md", Values, Templates); };
  if (size_t Least = estimateTokens(Render()); Least > Budget)
    throw InputError("the guidance needs at least {} tokens; raise --budget",
                     Least);

  // What follows goes in if it fits, the most useful first.
  auto Extend = [&](const char *Key, const std::string &More) {
    std::string Old = Values.value(Key, "");
    Values[Key] = Old + More;
    if (estimateTokens(Render()) <= Budget)
      return true;
    Values[Key] = Old;
    return false;
  };
  auto AddSources = [&](std::span<const FixSite> Sites) {
    for (const FixSite &Site : Sites)
      if (const CodePlace &At = Site.Place; At.isInTree())
        Extend("source",
               fenced(At.key() + '\n' +
                          numberedSource(Kernel, At.File, At.Line, At.EndLine),
                      "c") +
                   '\n');
  };
  std::span<const FixSite> Sites = Given.Sites;
  size_t Likeliest = std::min<size_t>(Sites.size(), 3);
  AddSources(Sites.first(Likeliest));
  for (std::span<const SimilarBug> Bugs = Given.Similar;
       !Bugs.empty() && !Extend("similar", fenced(similarText(Bugs)));)
    Bugs = Bugs.first(Bugs.size() - 1);
  Extend("experience", fencedIfAny(experienceText(Given)));
  AddSources(Sites.subspan(Likeliest));
  return Render();
}

} // namespace kreach
