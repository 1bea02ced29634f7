#include "ChangedCode.h"
#include "kreach/History/PatchShape.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

/// A line that goes, or the two between which lines come.
struct Seam {
  unsigned First, Last;
  bool IsDirective;
};

void addSeams(const Hunk &Part, unsigned Line, std::vector<Seam> &Seams) {
  for (std::string_view Text : Part.Lines) {
    if (Text[0] != ' ' && !codeOf(Text.substr(1)).empty())
      Seams.push_back({Text[0] == '-' ? Line : Line - 1, Line,
                       trim(Text.substr(1)).starts_with('#')});
    Line += Text[0] != '+';
  }
}

/// The text and the index must agree that it is.
std::optional<ConfigCondition> leftOutBy(const Index &Kernel,
                                         const std::string &File,
                                         std::span<const Seam> Seams) {
  std::optional<ConfigCondition> Needed;
  std::vector<LexicalDefinition> All = Kernel.conditions().definitionsIn(File);
  for (const Seam &At : Seams) {
    auto Around = llvm::find_if(All, [&](const LexicalDefinition &One) {
      return One.Line <= At.First && At.Last <= One.EndLine;
    });
    if (At.IsDirective || Around == All.end())
      return std::nullopt;
    Needed = Kernel.conditions().at(File, Around->Line);
    if (Needed->Holds)
      return std::nullopt;
  }
  return Needed;
}

} // namespace

ChangedCode changedCodeOf(const Index &Kernel, const FileDiff &File) {
  const Graph &Calls = Kernel.graph();
  if (File.OldPath.empty() || !Kernel.tree().find(File.OldPath))
    return {};
  ChangedCode Found;
  std::vector<std::string> Text = Kernel.tree().lines(File.OldPath);
  std::vector<Seam> Seams;
  bool IsAllPlaced = true;
  for (const Hunk &Part : File.Hunks) {
    if (Range Lines = locateSide(Text, Part, '-'); Lines.Count) {
      addSeams(Part, Lines.First, Seams);
      continue;
    }
    IsAllPlaced = false;
    for (const Frame &Named :
         shapeOf({{File.OldPath, File.NewPath, "", false, {Part}}}).Functions)
      if (FunctionId Id = Kernel.idOf(File.OldPath, Named.Function); Id != None)
        Found.Functions.push_back(Calls.variantsOf(Id).First);
  }
  for (const Seam &At : Seams)
    for (Range Rows = Calls.functionsIn(File.OldPath); Rows.Count--;
         ++Rows.First)
      if (Calls[Rows.First].BeginLine <= At.First &&
          At.Last <= Calls[Rows.First].EndLine)
        Found.Functions.push_back(Calls.variantsOf(Rows.First).First);
  if (IsAllPlaced && Found.Functions.empty() &&
      !Kernel.origin().Build.ConfigFile.empty())
    Found.LeftOutBy = leftOutBy(Kernel, File.OldPath, Seams);
  return Found;
}

} // namespace kreach
