#include "AdviceParts.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

/// Titles and sentences come from syzbot and from mail, and a newline in one
/// must not start what looks like a line of ours.
std::string singleLine(std::string_view Text) { return oneLine(Text, 4 * KiB); }

/// A mail's sentence, short enough for a line or two.
std::string quotedBriefly(std::string_view Text) {
  std::string Sentence = singleLine(Text);
  constexpr size_t Longest = 160;
  if (Sentence.size() <= Longest)
    return fmt::format("\"{}\"", Sentence);
  return fmt::format("\"{} ...\"",
                     cleanText(Sentence.substr(
                         0, std::min(Sentence.rfind(' ', Longest), Longest))));
}

/// "(null-check in foo(), bar())".
std::string shapeText(const PatchShape &Shape) {
  constexpr size_t Most = 3;
  auto Called = [](const Frame &At) { return At.Function + "()"; };
  std::vector<std::string> Places = abridged(
      Shape.Functions.empty() ? Shape.Files : mapped(Shape.Functions, Called),
      Most);
  if (Places.empty())
    return "";
  bool HasPattern = !Shape.Patterns.empty() && Shape.Patterns[0] != "other";
  return fmt::format("({}in {})", HasPattern ? Shape.Patterns[0] + ' ' : "",
                     join(Places, ", "));
}

std::string lifeText(const Lifecycle &Life) {
  constexpr size_t MostRemarks = 3;
  std::string Text;
  auto Row = [&](std::string_view Label, const std::string &What) {
    Text += fmt::format("     {:9} {}\n", Label, singleLine(What));
  };
  if (!Life.Versions.empty())
    Row(fmt::format("v{}", Life.Versions[0].Number),
        Life.Versions[0].Title + ' ' + shapeText(Life.Versions[0].Shape));
  std::vector<std::string> Shown;
  for (bool Objected : {true, false})
    for (const PatchVersion &Version : Life.Versions)
      for (const Remark &Said : Objected ? Version.Objections : Version.Reasons)
        if (Shown.size() < MostRemarks && !(Objected && Said.Source == "bot") &&
            !std::ranges::count(Shown, Said.Reason)) {
          Shown.push_back(Said.Reason);
          Row(Objected ? "objection" : fmt::format("v{}", Version.Number),
              Said.Reason + ": " +
                  (Said.Source == "diff" ? Said.Sentence
                                         : quotedBriefly(Said.Sentence)));
        }
  if (Life.Fix)
    Row("merged", (Life.Fix->Title.empty() ? "a fix whose title is not known"
                                           : Life.Fix->Title) +
                      ' ' + shapeText(Life.Fix->Shape));
  return Text;
}

} // namespace

std::string diagnosisText(const Index &Kernel, const Advice &Given) {
  const Diagnosis &Found = Given.Found;
  std::string Text = singleLine(Given.Report.Title) + '\n';
  auto Row = [&](std::string_view Label, const std::string &What) {
    if (!What.empty())
      Text += fmt::format("  {:10} {}\n", Label, singleLine(What));
  };
  Row("type", Given.Report.Type);
  Row("object", describe(Given.Report.Object));
  if (!Found.Record.empty())
    Row("", fmt::format("probably a struct {}{}", Found.Record,
                        Found.Field.empty()
                            ? ""
                            : "; in this config the offset is " + Found.Field));
  Row("locks", join(Given.Report.Locks, ", "));
  Row("crash", describe(Found.Crash));
  Row("allocated", describe(Found.Allocation));
  Row("freed", describe(Found.Free));
  Row("syscall", Found.Syscall);
  if (!Found.Reached) {
    Row("path", "this index has no path to a function of the crashing stack");
    return Text;
  }
  Text += fmt::format("\nA path to {}\n{}", Found.Reached->Subject.Name,
                      pathText(Kernel, Found.Reached->Paths[0]));
  if (!Found.Onward.empty())
    Text += "  then, by the report: " + join(Found.Onward, ", ") + '\n';
  return Text;
}

std::string llmDiagnosisText(const std::optional<LlmDiagnosis> &Read) {
  if (!Read)
    return "";
  std::string Text;
  auto Row = [&](std::string_view Label, const std::string &What) {
    if (!What.empty())
      Text += fmt::format("  {:10} {}\n", Label, singleLine(What));
  };
  Row("cause", Read->Cause);
  for (const CodePlace &At : Read->Functions)
    Row(&At == Read->Functions.data() ? "fix in" : "or in",
        describe(Frame{At.Function, At.File, At.Line}));
  Row("kind", Read->Fix);
  Row("concerns", join(Read->Concerns, ", "));
  // These come before prose, whose end a prompt may cut off.
  Row("not found", join(Read->UnknownNames, ", "));
  if (!Read->FollowsSchema)
    for (std::string_view Line : splitLines(Read->Text))
      Text += fmt::format("  | {}\n", Line);
  return Text;
}

std::string sitesText(std::span<const FixSite> Sites) {
  std::string Text;
  for (unsigned Rank = 1; const FixSite &Site : Sites)
    Text += fmt::format(
        "{:3}. {}  {:.0f}%{}\n     {}\n", Rank++,
        singleLine(describe(
            Frame{Site.Place.Function, Site.Place.File, Site.Place.Line})),
        100 * Site.Probability, Site.OnStack ? "" : ", off the stacks",
        singleLine(join(Site.Reasons, "; ")));
  return Text;
}

std::string similarText(std::span<const SimilarBug> Bugs) {
  std::string Text;
  for (unsigned Rank = 1; const auto &[Life, Similarity] : Bugs)
    Text +=
        fmt::format("{:3}. {}  {}, {:.0f}% alike\n{}     {}\n", Rank++,
                    singleLine(Life.Bug.Title), singleLine(Life.Reported),
                    100 * Similarity, lifeText(Life), singleLine(Life.Bug.Url));
  return Text;
}

std::string experienceText(const Advice &Given) {
  std::string Text;
  for (const Strategy &Way : Given.Strategies)
    Text += fmt::format(
        "  {:15} {} of {} fixes{}{}\n", Way.Pattern, Way.Fixes, Way.OutOf,
        Way.Locality.empty() ? "" : ", most often: " + Way.Locality,
        Way.Example.empty() ? "" : ", as " + quotedBriefly(Way.Example));
  for (const Lesson &Learnt : Given.Lessons)
    Text += fmt::format(
        "  {:15} such patches were revised {} for {}{}\n", Learnt.Pattern,
        counted(Learnt.Revisions, "time"), Learnt.Reason,
        Learnt.Sentence.empty() ? "" : ": " + quotedBriefly(Learnt.Sentence));
  return Text;
}

std::string concernsText(std::span<const Concern> Concerns) {
  std::string Text;
  for (const Concern &Likely : Concerns) {
    Text += fmt::format("  [ ] {} ({}, {:.0f}%)\n", Likely.question(),
                        Likely.Reason, 100 * Likely.Probability);
    if (!Likely.Sentence.empty())
      Text += fmt::format("      on \"{}\": {}\n", singleLine(Likely.SaidOf),
                          quotedBriefly(Likely.Sentence));
  }
  return Text;
}

std::string findingsText(std::span<const DraftFinding> Findings) {
  std::string Text;
  for (const DraftFinding &One : Findings)
    Text += fmt::format(
        "  {:14} {}{}\n", One.Kind,
        One.Line ? fmt::format("{}:{}: ", singleLine(One.File), One.Line) : "",
        singleLine(One.Message));
  return Text;
}

std::string draftText(const DraftReview &Review) {
  std::string Text = Review.Findings.empty()
                         ? "  no missed site, error path or lock was found\n"
                         : findingsText(Review.Findings);
  for (const std::string &Line : Review.Series.lines())
    Text += fmt::format("  {:14} {}\n", "note", Line);
  for (const PastObjection &Past : Review.Objections)
    Text += fmt::format("  {:14} \"{}\" met {}: {}\n", "like patch",
                        singleLine(Past.Title), Past.Said.Reason,
                        quotedBriefly(Past.Said.Sentence));
  return Text;
}

std::string adviceText(const Index &Kernel, const Advice &Given) {
  std::string Text = diagnosisText(Kernel, Given);
  auto Section = [&](const std::string &Heading, const std::string &Body) {
    if (!Body.empty())
      Text += fmt::format("\n{}\n{}", Heading, Body);
  };
  Section("The advisor model's diagnosis; only its names are checked",
          llmDiagnosisText(Given.FromLlm));
  Section("Where the fix probably belongs", sitesText(Given.Sites));
  Section("Similar bugs", similarText(Given.Similar));
  Section(fmt::format("How {} bugs were fixed", Given.Report.Type),
          experienceText(Given));
  Section("What reviewers are likely to ask", concernsText(Given.Concerns));
  if (Given.Review)
    Section("The draft", draftText(*Given.Review));
  if (!Given.PastBugs)
    return Text + "\nThere is no history to recall; `kreach history fetch` or "
                  "`import` makes one.\n";
  return Text + fmt::format("\nFrom {}, with weights trained on {} fixes.\n",
                            counted(Given.PastBugs, "past bug"),
                            Given.TrainedOn);
}

} // namespace kreach
