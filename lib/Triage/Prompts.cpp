#include "kreach/Triage/Prompts.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Index/Queries.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

std::string schemaText(const char *Name) {
  return dumpJson(readJson(profilesDirectory() / "schemas" / Name, MiB));
}

std::string diffOf(const FileVersions &File) {
  return fmt::format(
      "--- {}\n+++ {}\n{}",
      File.OldPath.empty() ? "/dev/null" : "a/" + oneLine(File.OldPath),
      File.After || !File.hasText() ? "b/" + oneLine(File.Path) : "/dev/null",
      File.Binary ? "(binary)\n"
      : File.Withheld
          ? "(withheld: it is no source file of this tree)\n"
          : unifiedHunks(File.Before.value_or(""), File.After.value_or("")));
}

/// Empty if the file no longer defines the function.
std::string sourceAfter(const FileVersions &File, const TriageFinding &Found) {
  std::string Text = File.After.value_or(""), Numbered;
  std::vector<std::string_view> Lines = splitLines(Text);
  for (const LexicalDefinition &Defined : findDefinitions(Text, File.Path))
    if (Defined.Name == Found.Name && Defined.Line <= Found.Line &&
        Found.Line <= Defined.EndLine)
      for (size_t Line = Defined.Line;
           Line <= std::min<size_t>(Defined.EndLine, Lines.size()); ++Line)
        Numbered += fmt::format("{}\t{}\n", Line, Lines[Line - 1]);
  return Numbered;
}

std::string pathsTo(const Index &Kernel, const TriageFinding &Found) {
  const Graph &Calls = Kernel.graph();
  std::string Text;
  for (FunctionId Id : Calls.functionsNamed(Found.Name))
    if (Text.empty() && Calls.file(Id) == Found.File)
      for (const Path &Route :
           Kernel.reach().findPaths(Calls, {.Target = Id, .Count = 2}).Paths)
        Text += pathText(Kernel, Route);
  return Text;
}

class EvidenceWriter {
public:
  EvidenceWriter(const PatchEvidence &Evidence, const char *Template,
                 const char *Schema)
      : Evidence(Evidence), Template(Template),
        Values{{"version", Evidence.Kernel.origin().Build.Version},
               {"answer_schema", fenced(schemaText(Schema), "json")}} {}

  std::string write() {
    // For the headings, and the list of what is left out.
    constexpr size_t Reserve = 300;
    Spent = estimateTokens(renderTemplate(Template, Values)) + Reserve;
    if (Spent > Evidence.Budget)
      throw InputError("a budget of {} tokens does not hold the prompt's fixed "
                       "text; give --budget {} or more",
                       Evidence.Budget, Spent);
    addDiffs(true);
    add("findings", "kreach's findings", triageText(Evidence.Verdict, false),
        "text");
    addFunctions();
    addDiffs(false);
    if (!Dropped.empty())
      Values["dropped"] = fenced(join(Dropped, "\n"));
    return renderTemplate(Template, Values);
  }

private:
  static bool matters(const TriageFinding &Found) {
    return Found.worthFuzzing() || Found.Uncertain;
  }

  void add(const char *Section, const std::string &Label,
           const std::string &Text, const char *Language) {
    constexpr size_t MaxNamed = 10;
    if (Text.empty())
      return;
    std::string Block = fenced(Text, Language) + '\n';
    if (size_t Cost = estimateTokens(Block); Spent + Cost <= Evidence.Budget) {
      Spent += Cost;
      Values[Section] = Values.value(Section, "") + Block;
    } else if (Dropped.size() <= MaxNamed) {
      Dropped.push_back(Dropped.size() < MaxNamed ? oneLine(Label)
                                                  : "and more");
    }
  }

  void addDiffs(bool ThatMatter) {
    for (const FileVersions &File : Evidence.Change)
      if (ThatMatter == std::ranges::any_of(Evidence.Verdict.Findings,
                                            [&](const TriageFinding &Found) {
                                              return Found.File == File.Path &&
                                                     matters(Found);
                                            }))
        add("diffs", "the diff of " + File.Path, diffOf(File), "diff");
  }

  void addFunctions() {
    for (const TriageFinding &Found : Evidence.Verdict.Findings) {
      if (!matters(Found) || Found.Name.empty())
        continue;
      std::string Name = oneLine(Found.File) + "::" + Found.Name;
      auto File =
          std::ranges::find(Evidence.Change, Found.File, &FileVersions::Path);
      if (std::string Paths = pathsTo(Evidence.Kernel, Found); !Paths.empty())
        add("paths", "the paths to " + Name, Name + '\n' + Paths, "text");
      if (std::string Source =
              File == Evidence.Change.end() ? "" : sourceAfter(*File, Found);
          !Source.empty())
        add("functions", "the source of " + Name, "// " + Name + '\n' + Source,
            "c");
    }
  }

  const PatchEvidence &Evidence;
  const char *Template;
  Json Values;
  size_t Spent = 0;
  std::vector<std::string> Dropped;
};

} // namespace

std::string patchReviewPrompt(const PatchEvidence &Evidence) {
  return EvidenceWriter(Evidence, "patch-review.md", "review-answer.json")
      .write();
}

std::string triageQuestion(const PatchEvidence &Evidence) {
  return EvidenceWriter(Evidence, "triage.md", "triage-answer.json").write();
}

std::string triageAnswerSchema() { return schemaText("triage-answer.json"); }

TriageOpinion readOpinion(std::string_view Answer) {
  Json Said = parseJson(Answer, "the model's answer");
  return {Said.at("WorthFuzzing"), Said.at("NeedsKMSAN"),
          Said.at("FocusSymbols"), Said.at("EnableConfigs"),
          Said.at("Reasoning"),    Said.at("KMSANReasoning")};
}

} // namespace kreach
