#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include "kreach/Triage/Triage.h"

namespace kreach {
namespace {

std::string_view ruleName(TriageFinding::Rule Kind) {
  constexpr std::string_view Names[] = {
      "outside_image",      "comment",  "no_compiled_change", "logging",
      "other_architecture", "hardware", "teardown",           "code",
      "assembly",           "build"};
  return Names[size_t(Kind)];
}

/// A file's name or a model's words may hold a newline.
std::string wholeLine(std::string_view Text) { return oneLine(Text, 16 * KiB); }

std::vector<std::string> notesOf(const TriageVerdict &Verdict,
                                 bool Subjects = true) {
  std::vector<std::string> Notes = Verdict.Series.lines(Subjects);
  for (const std::string &Note : Verdict.Notes)
    Notes.push_back(wholeLine(Note));
  return Notes;
}

std::string placeOf(const TriageFinding &Found) {
  return wholeLine(Found.File) +
         (Found.Line ? fmt::format(":{}", Found.Line) : "") +
         (Found.Name.empty() ? "" : ' ' + Found.Name);
}

/// A line for each finding and note.
std::string reasoningOf(const TriageVerdict &Verdict) {
  std::vector<std::string> Lines;
  Lines.reserve(Verdict.Findings.size());
  for (const TriageFinding &Found : Verdict.Findings)
    Lines.push_back(fmt::format("{}: {}{}", placeOf(Found),
                                wholeLine(Found.Why),
                                Found.Uncertain ? " (uncertain)" : ""));
  if (Lines.empty())
    Lines.emplace_back("no file changes");
  appendRows(Lines, notesOf(Verdict));
  return join(Lines, "\n");
}

Json securityJson(const SecurityReport &Report) {
  Json List = Json::array();
  for (const SecurityFinding &Found : Report.Findings) {
    Json Chain = Json::array();
    for (const SecurityFinding::Step &Step : Found.Chain)
      Chain.push_back(
          {{"file", Step.File}, {"line", Step.Line}, {"note", Step.Note}});
    List.push_back({{"effect", nameOf(Found.Does)},
                    {"function", Found.Function},
                    {"file", Found.File},
                    {"line", Found.Line},
                    {"detail", Found.Detail},
                    {"detector", loose::orNull(Found.Detector)},
                    {"access", loose::orNull(Found.Access)},
                    {"chain", std::move(Chain)}});
  }
  return List;
}

std::string securityText(const SecurityReport &Report) {
  std::string Text;
  for (const SecurityFinding &Found : Report.Findings) {
    Text += fmt::format("  {:<9}{}:{} {}{}\n{:11}{}{}\n", nameOf(Found.Does),
                        wholeLine(Found.File), Found.Line, Found.Function,
                        Found.Access.empty() ? "" : ", " + Found.Access, "",
                        Found.Detector.empty() ? "" : Found.Detector + ": ",
                        wholeLine(Found.Detail));
    for (const SecurityFinding::Step &Step : Found.Chain)
      if (Found.isNew())
        Text += fmt::format("{:13}{}:{} {}\n", "", wholeLine(Step.File),
                            Step.Line, wholeLine(Step.Note));
  }
  return Text.empty() ? Text : '\n' + Text;
}

std::string stateText(PatchFit Fit) {
  return fmt::format(
      "{}{}", nameOf(Fit.State),
      Fit.IsCertain || Fit.State == PatchState::Differs ? "" : " (uncertain)");
}

} // namespace

Json triageJson(const TriageVerdict &Verdict) {
  Json Changes = Json::array();
  for (const TriageFinding &Found : Verdict.Findings)
    Changes.push_back({{"file", Found.File},
                       {"name", loose::orNull(Found.Name)},
                       {"line", Found.Line ? Json(Found.Line) : Json()},
                       {"rule", ruleName(Found.Kind)},
                       {"worth_fuzzing", Found.worthFuzzing()},
                       {"uncertain", Found.Uncertain},
                       {"why", Found.Why}});
  Json Answer = {{"schema", "kreach.triage/1"},
                 {"WorthFuzzing", Verdict.WorthFuzzing},
                 {"FocusSymbols", Verdict.FocusSymbols},
                 {"EnableConfigs", Verdict.EnableConfigs},
                 {"Reasoning", reasoningOf(Verdict)},
                 {"NeedsKMSAN", Verdict.NeedsKMSAN},
                 {"KMSANReasoning", Verdict.KMSANReasoning},
                 {"uncertain", Verdict.isUncertain()},
                 {"changes", Changes},
                 {"notes", notesOf(Verdict)},
                 {"trajectory", loose::orNull(Verdict.Trajectory.native())},
                 {"patch_state", nameOf(Verdict.Fit.State)},
                 {"patch_state_certain", Verdict.Fit.IsCertain},
                 {"security", securityJson(Verdict.Security)},
                 {"security_unchecked", Verdict.Security.Unchecked}};
  Verdict.Series.addTo(Answer);
  return Answer;
}

std::string triageText(const TriageVerdict &Verdict, bool Subjects) {
  std::string Text = fmt::format(
      "{}{}\n", Verdict.WorthFuzzing ? "worth fuzzing" : "not worth fuzzing",
      Verdict.isUncertain() ? " (uncertain)" : "");
  auto Row = [&](std::string_view Label, const std::string &Value) {
    Text += fmt::format("  {:<9}{}\n", Label, Value);
  };
  if (Verdict.WorthFuzzing) {
    Row("focus", Verdict.FocusSymbols.empty()
                     ? "none is specific to the change"
                     : join(Verdict.FocusSymbols, " "));
    Row("configs", Verdict.EnableConfigs.empty()
                       ? "none needed"
                       : join(Verdict.EnableConfigs, " "));
    Row("KMSAN", Verdict.NeedsKMSAN ? "needed" : "not needed");
    for (std::string_view Line : splitLines(
             Verdict.NeedsKMSAN ? std::string_view(Verdict.KMSANReasoning)
                                : ""))
      Row("", std::string(Line));
  }
  Row("patch", stateText(Verdict.Fit));
  Text += securityText(Verdict.Security);
  for (const TriageFinding &Found : Verdict.Findings)
    Text += fmt::format("{}  {:<9}{}\n{:11}{}\n",
                        &Found == Verdict.Findings.data() ? "\n" : "",
                        std::string(Found.worthFuzzing() ? "fuzz" : "skip") +
                            (Found.Uncertain ? "?" : ""),
                        placeOf(Found), "", wholeLine(Found.Why));
  for (const std::string &Note : notesOf(Verdict, Subjects))
    Row("note", Note);
  for (const std::string &Gap : Verdict.Security.Unchecked)
    Row("note", "not checked for security: " + wholeLine(Gap));
  if (!Verdict.Trajectory.empty())
    Row("run", Verdict.Trajectory);
  return Text;
}

} // namespace kreach
