#include "ByName.h"
#include "kreach/CText/Comments.h"
#include "kreach/CText/Definitions.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/History/PatchShape.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// A hunk may start or end inside a comment, so its lines are read one by one.
std::string codeOfSide(const Hunk &Part, char Sign) {
  std::string Text;
  for (std::string_view Line : Part.side(Sign))
    Text += codeOnLine(Line) + '\n';
  return Text;
}

/// Empty if only comments or layout change.
std::optional<FunctionChange::Extent> extentOfHunk(const Hunk &Part,
                                                   const TriageRules &Rules) {
  std::string Before = codeOfSide(Part, '-'), After = codeOfSide(Part, '+');
  std::vector<Token> Old = tokensOf(Before), New = tokensOf(After);
  if (sameTokens(Old, New))
    return std::nullopt;
  LogSplit Was(Old, Rules), Is(New, Rules);
  return Was.PlainlyHarmless && Is.PlainlyHarmless &&
                 sameTokens(Was.Rest, Is.Rest)
             ? FunctionChange::Extent::Logging
             : FunctionChange::Extent::Code;
}

class NamePlacer {
public:
  NamePlacer(const Index &Kernel, const TriageRules &Rules)
      : Kernel(Kernel), Rules(Rules) {}

  void add(const FileDiff &File) {
    std::string Path = File.path();
    if (!Kernel.tree().find(Path) && Kernel.tree().find(File.OldPath))
      Path = File.OldPath;
    FileVersions &Versions = open(Path);
    Versions.Binary |= File.Binary;
    if (File.OldPath.empty() && !Versions.After)
      Versions.OldPath.clear();
    // Every project has a Makefile and a README.
    Placed.IsRelated |= Versions.After && Path.find('/') != Path.npos;
    for (const Hunk &Part : File.Hunks) {
      for (std::string_view Line : Part.side('-'))
        Placed.ByPath[Path].Before.append(Line) += '\n';
      for (std::string_view Line : Part.side('+'))
        Placed.ByPath[Path].After.append(Line) += '\n';
      if (!Path.ends_with(".c") && !Path.ends_with(".h"))
        continue;
      std::optional<FunctionChange::Extent> How = extentOfHunk(Part, Rules);
      if (!How)
        continue;
      std::vector<Frame> Named =
          shapeOf({{File.OldPath, File.NewPath, "", false, {Part}}}).Functions;
      Placed.ByPath[Path].OutsideFunctions |= Named.empty();
      for (const Frame &One : Named)
        if (!place(Path, One.Function, *How) &&
            !place(otherFileOf(One.Function), One.Function, *How))
          Placed.ByPath[Path].Lost.insert(One.Function);
    }
  }

  UnfittedChange finish() {
    for (auto &[Path, Versions] : Files)
      Placed.Files.push_back(std::move(Versions));
    return std::move(Placed);
  }

private:
  FileVersions &open(const std::string &Path) {
    auto [Known, IsNew] = Files.try_emplace(Path, FileVersions{Path, Path});
    FileVersions &Versions = Known->second;
    if (IsNew) {
      Placed.ByPath[Path];
      Versions.Withheld = !Kernel.tree().allows(Path);
      if (Kernel.tree().find(Path))
        Versions.Before = Versions.After = cleanText(Kernel.tree().text(Path));
    }
    return Versions;
  }

  /// Empty unless exactly one built function has the name.
  std::string otherFileOf(const std::string &Name) const {
    const Graph &Calls = Kernel.graph();
    Table<FunctionId> Named = Calls.functionsNamed(Name);
    return !Named.empty() && Named.size() == Calls.variantsOf(Named[0]).Count
               ? std::string(Calls.file(Named[0]))
               : "";
  }

  bool place(const std::string &Path, const std::string &Name,
             FunctionChange::Extent How) {
    if (Path.empty())
      return false;
    auto [Known, IsNew] = Defined.try_emplace(Path);
    if (IsNew)
      Known->second = findDefinitions(open(Path).After.value_or(""), Path);
    std::vector<std::string> Spellings = sourceNames().spellingsOf(Name);
    std::vector<FunctionChange> &Own = Placed.ByPath[Path].Functions;
    for (const LexicalDefinition &One : Known->second) {
      if (!std::ranges::count(Spellings, One.Name))
        continue;
      auto Earlier = std::ranges::find(Own, One.Name, &FunctionChange::Name);
      if (Earlier == Own.end())
        Own.push_back({One.Name, One.Line, One.EndLine, How});
      else
        Earlier->How = std::max(Earlier->How, How);
      return Placed.IsRelated = true;
    }
    return false;
  }

  const Index &Kernel;
  const TriageRules &Rules;
  std::map<std::string, FileVersions> Files;
  std::map<std::string, std::vector<LexicalDefinition>> Defined;
  UnfittedChange Placed;
};

} // namespace

UnfittedChange placeByName(const Index &Kernel, std::span<const FileDiff> Diffs,
                           const TriageRules &Rules) {
  NamePlacer Placer(Kernel, Rules);
  for (const FileDiff &File : Diffs)
    Placer.add(File);
  return Placer.finish();
}

} // namespace kreach
