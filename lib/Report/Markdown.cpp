// One finding as a draft. Whatever comes from the source or from an answer is
// inside a code span or a code block, where Markdown makes no link or markup.
#include "Description.h"
#include "kreach/Report/Report.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

std::string codeSpan(std::string_view Text) {
  std::string Line = oneLine(Text, KiB);
  std::ranges::replace(Line, '`', '\'');
  return "`" + (Line.empty() ? "unknown" : Line) + "`";
}

std::string placeSpan(const Json &File, const Json &Line) {
  return codeSpan(
      fmt::format("{}:{}", File.get<std::string>(), Line.get<int64_t>()));
}

/// Breaks long lines at spaces, as mail wants them, and keeps the others.
std::string filledForMail(std::string_view Text) {
  constexpr size_t Width = 72;
  std::string Filled;
  for (std::string_view Line : splitLines(trim(Text))) {
    while (Line.size() > Width) {
      size_t At = Line.rfind(' ', Width);
      if (At == Line.npos)
        At = Line.find(' ');
      if (At == Line.npos)
        break;
      (Filled += Line.substr(0, At)) += '\n';
      Line.remove_prefix(At + 1);
    }
    (Filled += Line) += '\n';
  }
  return Filled;
}

std::string codeBlock(std::string_view Text,
                      std::string_view Language = "text") {
  return std::string(trim(fenced(printable(Text), Language))) + "\n\n";
}

/// Nothing if \p Text is empty.
std::string quotedSection(std::string_view Heading, const std::string &Text) {
  return trim(Text).empty() ? ""
                            : fmt::format("## {}\n\n{}", Heading,
                                          codeBlock(filledForMail(Text)));
}

std::string draftFacts(const Json &Head, const Json &Made, const Json &Code) {
  std::string Text = "- Kernel: " + codeSpan(Head.value("kernel_version", ""));
  if (std::string Commit = Head["git_head"]; !Commit.empty())
    Text += ", commit " + codeSpan(Commit);
  Text += "\n- Function: " + placeSpan(Code["path"], Code["line"]);
  if (Made.contains("root_cause"))
    Text += "\n- Root cause: " +
            placeSpan(Made["root_cause"]["file"], Made["root_cause"]["line"]);
  Text += "\n- Verdict: " + codeSpan(Made.value("verdict", ""));
  for (const Json &Match : Made["classification"]["matches"])
    Text += "\n- Possibly known: " + codeSpan(Match.get<std::string>());
  return Text + "\n\n";
}

/// What the sender must know first.
std::string draftWarnings(const Json &Made) {
  std::string Text = "> **Draft.** Check every statement, and add how to "
                     "reproduce the bug, before you\n> send this as "
                     "`Documentation/process/security-bugs.rst` says.\n";
  auto Add = [&](const std::string &Sentence) {
    Text += ">\n> **" + Sentence + "**\n";
  };
  if (Made["stands"] == false)
    Add(Made["mark"].is_null() ? "This finding was refuted."
                               : "This finding is marked false.");
  if (Made["supported"] == false)
    Add(fmt::format("It is {}, because {}.", Made.value("support", ""),
                    Made.value("lack", "")));
  if (Made["outdated"] == true)
    Add("The code has changed since it was reviewed.");
  if (!Made["merged_into"].is_null())
    Add(fmt::format("Finding {} has the same root cause.",
                    Made["merged_into"].get<unsigned>()));
  return Text + "\n";
}

std::string draftCitations(const Json &Places) {
  std::string Text = Places.empty() ? "" : "## The code\n\n";
  for (const Json &Place : Places) {
    std::string Lines;
    if (std::string Shows = Place["shows"]; !Shows.empty())
      Lines = filledForMail(Shows) + '\n';
    for (const Json &Pair : Place["context"])
      Lines +=
          fmt::format("{}{:>6}  {}\n", Pair[0] == Place["line"] ? '>' : ' ',
                      Pair[0].get<int64_t>(), Pair[1].get<std::string>());
    Text += placeSpan(Place["file"], Place["line"]) + "\n\n" + codeBlock(Lines);
  }
  return Text;
}

std::string draftRoute(const Json &Route) {
  std::string Text = "## A path to the function\n\n";
  if (Route.is_null())
    return Text + "No path is known. That does not mean unreachable.\n\n";
  Text += "This path comes from static analysis of the tree as it is now.\n\n";
  for (const char *Key : {"actor", "privilege", "setup"})
    if (Route[Key].is_string() &&
        (Key != std::string_view("setup") || Route[Key] != "user"))
      Text += fmt::format("- {}: {}\n", Key, codeSpan(Route.value(Key, "")));
  if (const Json &Way = Route["entry"]; Way.is_object())
    Text += fmt::format("- entry point: {}\n", codeSpan(Way.value("name", "")));
  for (const Json &Option : Route["configs"])
    Text += fmt::format("- option: {}\n",
                        codeSpan("CONFIG_" + Option.get<std::string>()));
  for (const char *Key : {"gates", "inner_gates"})
    for (const Json &Gate : Route[Key])
      Text += fmt::format("- gate: {}\n", codeSpan(Gate.value("detail", "")));
  for (const Json &Doubt : Route["doubts"])
    Text += fmt::format("- doubt: {}\n", codeSpan(Doubt.value("reason", "")));
  std::string Steps;
  for (const Json &Step : Route["steps"])
    Steps += fmt::format("{}  {}:{}\n", Step.value("function", ""),
                         Step.value("file", ""), Step.value("line", 0));
  return Text + "\n" + codeBlock(Steps);
}

std::string draftChecks(const Json &Head, const Json &Made) {
  CheckedEvidence Checked = evidenceFrom(Made["evidence"]);
  std::string Text = fmt::format(
      "## What was checked\n\nkreach {} compared what this report cites with "
      "the source and the call graph: {}. It ran no code.\n\n",
      Head.value("kreach", ""), Checked.summary());
  std::erase_if(Checked.Claims, [](const Claim &Each) {
    return Each.Found == Claim::Result::Confirmed;
  });
  if (!Checked.Claims.empty())
    Text += codeBlock(evidenceText(Checked));
  if (const Json &Second = Made["refutation"]; Second.is_null())
    Text += "Nobody has tried to refute the finding.\n\n";
  else
    Text += fmt::format(
        "An attempt to refute the finding had the outcome `{}`.\n\n{}",
        Second.value("outcome", ""),
        codeBlock(filledForMail(Second.value("summary", ""))));
  if (const Json &Mark = Made["mark"]; Mark.is_null())
    return Text + "No person has marked it as confirmed.\n";
  return Text + fmt::format("A person has marked it {}.\n",
                            Made["mark"].value("mark", ""));
}

} // namespace

std::string findingDraft(Review &Work, unsigned Id) {
  Description Described(Work);
  Json Head = Described.head(),
       Unit = Described.unit(Described.rankOfFinding(Id),
                             Description::Detail::Source);
  const Json &Verdicts = Unit["verdicts"];
  const Json &Made =
      *std::find_if(Verdicts.begin(), Verdicts.end(),
                    [&](const Json &Each) { return Each["id"] == Id; });
  const Json &Code = reviewedCodeOf(Unit, Made), &Said = Made["answer"];
  const Json &Name = Code[Code["function"].is_null() ? "path" : "function"];
  std::string Text = fmt::format("# Possible security bug in {}\n\n",
                                 codeSpan(Name.get<std::string>())) +
                     draftWarnings(Made) + draftFacts(Head, Made, Code);
  for (auto [Heading, Key] :
       {std::pair{"Summary", "summary"},
        {"Entry point", "entry_point"},
        {"What the attacker controls", "controlled_state"},
        {"What goes wrong", "broken_invariant"},
        {"Why the checks fail", "why_checks_fail"},
        {"Impact", "impact"},
        {"Assumption", "assumption"}})
    Text += quotedSection(Heading, Said.value(Key, ""));
  return Text + draftCitations(Made["places"]) + draftRoute(Code["route"]) +
         draftChecks(Head, Made);
}

} // namespace kreach
