// The prompts of sweeps, and what a suspect or a refutation adds to a unit's.
#include "StagePrompts.h"
#include "Fields.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Bundle/Sweep.h"
#include "kreach/Review/Findings.h"
#include "kreach/Review/Subject.h"
#include "kreach/Support/Text.h"

namespace kreach {

std::string faultsText(const Ruling &Made) {
  CheckedEvidence Wrong = Made.Checked;
  std::erase_if(Wrong.Claims, [](const Claim &Each) {
    return Each.Found < Claim::Result::Missing;
  });
  return Wrong.Claims.empty()
             ? ""
             : "Faults in its evidence:\n" + evidenceText(Wrong);
}

std::string argumentText(const Ruling &Made) {
  const Answer &Said = Made.Said;
  std::string Text = fmt::format("Judged: {}\n", nameOf(Said.Judged));
  auto Add = [&](std::string_view Label, const std::string &Value) {
    if (!Value.empty())
      Text += fmt::format("{}: {}\n", Label, oneLine(Value, KiB));
  };
  Add("Summary", Said.Summary);
  Add("Assumption", Said.Assumption);
  Add("Root cause", Said.RootCause);
  Add("Entry point", Said.EntryPoint);
  Add("Actor", std::string(trim(Said.Actor + ' ' + Said.Privilege)));
  Add("Call path", join(mapped(Said.CallPath, &ClaimedStep::Function), " -> "));
  Add("Controlled state", Said.ControlledState);
  Add("Broken invariant", Said.BrokenInvariant);
  Add("Impact", Said.Impact);
  Add("Why the checks fail", Said.WhyChecksFail);
  Text += faultsText(Made);
  for (const Citation &Cited : Said.Citations)
    Add("Cites", fmt::format("{}:{} `{}` {}", Cited.File, Cited.Line,
                             Cited.Quote, Cited.Shows));
  return Text;
}

void addCitedFunctions(const Index &Kernel, const Ruling &Made,
                       ReviewUnit &Into) {
  constexpr size_t MaxCited = 4;
  const Graph &Calls = Kernel.graph();
  std::vector<ReviewMember> Members;
  for (const Citation &Cited : Made.Said.Citations) {
    std::string File = Kernel.tree().relative(Cited.File);
    Range InFile = Calls.functionsIn(File);
    for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
      if (std::string Name(Calls.name(Id));
          Calls[Id].Line <= Cited.Line && Cited.Line <= Calls[Id].EndLine &&
          Name != Into.Function && Members.size() < MaxCited &&
          !std::ranges::count(Members, Name, &ReviewMember::Function))
        Members.push_back({Name, File, Calls[Id].Line, Calls[Id].EndLine,
                           "cited", fmt::format("at line {}", Cited.Line)});
  }
  Into.Members.insert(Into.Members.begin(), Members.begin(), Members.end());
}

std::vector<CodeVersion> Subject::sweptBy(const Task &Asked) const {
  if (!Asked.Swept.empty())
    return Asked.Swept;
  const std::vector<SweepPrompt> &Sweeps = Directory.manifest().Sweeps;
  if (Asked.Number - 1 >= Sweeps.size())
    throw InputError("this review has no sweep {}", Asked.Number);
  return mapped(Sweeps[Asked.Number - 1].Functions, &SweptFunction::Code);
}

Subject::Prompt Subject::sweepPromptFor(const Task &Asked) {
  const Manifest &Units = Directory.manifest();
  std::vector<CodeVersion> Scanned =
      sweptBy({.Stage = Asked.Stage, .Number = Asked.Number});
  Prompt Made{.File = Directory.sweepFile(Asked.Number)};
  std::string Stored = cleanText(readIfThere(Made.File, BundleLimit));
  if (!Stored.empty() && Units.Kernel.Index == identityOf(*Kernel).Index) {
    Made.Text = Stored;
    return Made;
  }
  const Graph &Calls = Kernel->graph();
  std::vector<FunctionId> Functions;
  for (const CodeVersion &Code : Scanned)
    if (FunctionId Id = Kernel->idOf(Code.File, Code.Function); Id != None)
      Functions.push_back(Calls.variantsOf(Id).First);
  SweepBundle Again =
      makeSweepBundle(*Kernel, Functions, Asked.Number, Units.Templates);
  if (Again.Functions.empty())
    throw UnitGone("none of its functions is still in the tree; `kreach scan` "
                   "ranks the code that is there");
  for (FunctionId Id : Again.Functions)
    Made.Swept.push_back(
        keep({std::string(Calls.file(Id)), std::string(Calls.name(Id)),
              Calls[Id].Line, Calls[Id].EndLine}));
  if (Made.Swept == Scanned)
    Made.Swept.clear();
  Made.Text = std::move(Again.Text);
  storePrompt(Made.File, Stored, Made.Text);
  return Made;
}

} // namespace kreach
