#include "Locate.h"
#include "ChangedCode.h"
#include "Exposure.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

constexpr size_t MostCveFunctions = 5;

/// How often each function is named, in the order of first mention.
using Mentions = llvm::MapVector<FunctionId, unsigned>;

class Locator {
public:
  Locator(const Index &Kernel, BuildFiles &Build, CveVerdict &Verdict)
      : Kernel(Kernel), Calls(Kernel.graph()), Build(Build), Verdict(Verdict) {}

  void run(const CheckedChange *Fix) {
    for (const std::string &Path : Verdict.Record->Files)
      Verdict.Files.push_back(Build[Path]);
    if (Fix)
      readDiff(*Fix);
    if (Likeliest.empty())
      readText();
    Verdict.Extent = Named;
    if (Verdict.Clue != CveClue::Diff)
      addFilesWithNoName(CveFile::Built);
    if (Verdict.Clue != CveClue::Diff && isAboutHeadersAlone())
      addFilesWithNoName(CveFile::Included);
    if (Likeliest.empty() && !Verdict.Extent.empty()) {
      Verdict.Clue = CveClue::Files;
      Likeliest = Verdict.Extent;
      // Most of a header is not in its functions.
      if (Likeliest.size() <= MostCveFunctions && !isAboutHeadersAlone())
        Named = Likeliest;
    }
    if (!Likeliest.empty())
      summarise();
  }

private:
  void name(FunctionId Id, bool IsLikeliest) {
    if (!llvm::is_contained(Named, Id)) {
      Named.push_back(Id);
      if (IsLikeliest)
        Likeliest.push_back(Id);
    }
  }

  void readDiff(const CheckedChange &Fix) {
    bool Fits = Fix.Fit.isSurely(PatchState::Missing) && !Fix.IsPartial;
    // A fix that applies names the files as this tree has them.
    if (Fits)
      std::erase_if(Verdict.Files, [](const CveFile &One) {
        return One.Is == CveFile::Absent;
      });
    std::map<std::string, std::optional<ConfigCondition>> LeftOutBy;
    for (const FileDiff &File : Fix.Files) {
      if (File.OldPath.empty() || !Build.isInTree(File.OldPath))
        continue;
      if (!std::ranges::count(Verdict.Files, File.OldPath, &CveFile::Path))
        Verdict.Files.push_back(Build[File.OldPath]);
      if (Build[File.OldPath].Is > CveFile::Included)
        continue;
      ChangedCode Changed = changedCodeOf(Kernel, File);
      for (FunctionId Id : Changed.Functions)
        name(Id, true);
      if (LeftOutBy.try_emplace(File.OldPath, Changed.LeftOutBy);
          !Changed.LeftOutBy)
        LeftOutBy[File.OldPath].reset();
    }
    for (CveFile &One : Verdict.Files)
      if (auto &Needed = LeftOutBy[One.Path];
          Fits && Needed && One.Is == CveFile::Built) {
        One = Build.leftOut(One.Path, *Needed);
        One.Why.insert(0, "is built, but what the fix changes in it ");
      }
    if (!Likeliest.empty())
      Verdict.Clue = CveClue::Diff;
  }

  /// A message names the functions on the way to the bug too, but less often
  /// than the one that has it.
  void readText() {
    Mentions InTitle = mentionsIn(Verdict.Record->Title, true),
             InMessage = mentionsIn(Verdict.Record->Description, false);
    for (auto [Id, Count] : InTitle)
      name(Id, true);
    auto ByCount = InMessage.takeVector();
    std::ranges::stable_sort(ByCount, std::greater(),
                             [](const auto &One) { return One.second; });
    for (auto [Id, Count] : ByCount)
      name(Id, InTitle.empty() && Count == ByCount[0].second);
    if (!Named.empty())
      Verdict.Clue = InTitle.empty() ? CveClue::Description : CveClue::Title;
  }

  Mentions mentionsIn(std::string_view Text, bool IsTitle) const {
    Mentions Found;
    for (std::string_view Word : functionNamesIn(Text)) {
      std::vector<FunctionId> Own, Related;
      for (const std::string &Name : Word.find("sys_") == Word.npos
                                         ? std::vector{std::string(Word)}
                                         : sourceNames().spellingsOf(Word))
        for (FunctionId Id : Calls.functionsNamed(Name)) {
          if (Calls.variantsOf(Id).First != Id ||
              sourceNames().isSyscallWrapper(Name))
            continue;
          if (std::ranges::count(Verdict.Files, Calls.file(Id), &CveFile::Path))
            Own.push_back(Id);
          else if (isRelated(Id, IsTitle))
            Related.push_back(Id);
        }
      if (Own.empty() && !Related.empty() && !isUsedInLeftOut(Word))
        Own = std::move(Related);
      for (FunctionId Id : Own)
        ++Found[Id];
    }
    return Found;
  }

  /// Whether a function that is in none of the record's files may hold the bug.
  bool isRelated(FunctionId Id, bool IsInTitle) const {
    fs::path Here = Calls.file(Id);
    return Here.extension() == ".c" &&
           llvm::any_of(Verdict.Files, [&](const CveFile &One) {
             fs::path Then = One.Path;
             switch (One.Is) {
             case CveFile::Absent:
               return mayHaveMoved(Then, Here, IsInTitle);
             case CveFile::LeftOut: // It may have been split off since.
               return IsInTitle && Here.parent_path() == Then.parent_path();
             case CveFile::Included: // A type is wrong where it is used.
               return isAboutHeadersAlone() &&
                      isWithin(Here, Then.parent_path());
             default:
               return false;
             }
           });
  }

  bool mayHaveMoved(const fs::path &Then, const fs::path &Here,
                    bool IsInTitle) const {
    if (*Then.begin() != *Here.begin())
      return false;
    // "drivers/net" says something of a file, and "drivers" does not.
    fs::path Above = Then.parent_path();
    while (Above.has_parent_path() &&
           !isDirectory(Kernel.tree().root() / Above))
      Above = Above.parent_path();
    if (IsInTitle || Here.parent_path() == Then.parent_path() ||
        (Above.has_parent_path() && isWithin(Here, Above)))
      return true;
    // Nor does a name such as core.c.
    std::string Name = '/' + Then.filename().native();
    return Here.native().ends_with(Name) &&
           llvm::count_if(Kernel.units(), [&](Symbol Unit) {
             return Calls.text(Unit).ends_with(Name);
           }) == 1;
  }

  /// If the record's own file defines or calls it, it has not moved out of
  /// there.
  bool isUsedInLeftOut(std::string_view Name) const {
    return llvm::any_of(Verdict.Files, [&](const CveFile &One) {
      return One.Is == CveFile::LeftOut &&
             llvm::is_contained(
                 functionNamesIn(Kernel.conditions().textOf(One.Path)), Name);
    });
  }

  bool isAboutHeadersAlone() const {
    return llvm::all_of(Verdict.Files, [](const CveFile &One) {
      return One.Path.ends_with(".h") || One.Is == CveFile::NotCode;
    });
  }

  void addFilesWithNoName(CveFile::Kind Wanted) {
    for (const CveFile &One : Verdict.Files) {
      Range Rows = Calls.functionsIn(One.Path);
      if (One.Is == Wanted && llvm::none_of(Named, [&](FunctionId Id) {
            return Rows.contains(Id);
          }))
        appendRows(Verdict.Extent, Calls.firstVariants(Rows));
    }
  }

  void summarise() {
    const Reachability &Reach = Kernel.reach();
    Verdict.Lead = std::ranges::min(
        Likeliest, {}, [&](FunctionId Id) { return exposureOf(Reach[Id]); });
    Access &All = Verdict.Summary = Reach[Verdict.Lead];
    Verdict.Exposure = exposureOf(All);
    for (FunctionId Id : Likeliest)
      if (const Access &One = Reach[Id];
          One.State == Status::Reachable && One.IsDoubtful == All.IsDoubtful) {
        if (One.has(Actor::Local))
          All.Needs = All.has(Actor::Local) ? std::min(All.Needs, One.Needs)
                                            : One.Needs;
        All.Actors |= One.Actors;
      }
    // A diff leaves no doubt, so all its functions are listed.
    std::ranges::stable_partition(
        Named, [&](FunctionId Id) { return Id == Verdict.Lead; });
    if (Verdict.Clue != CveClue::Diff && Named.size() > MostCveFunctions)
      Named.resize(MostCveFunctions);
    Verdict.Functions = std::move(Named);
  }

  const Index &Kernel;
  const Graph &Calls;
  BuildFiles &Build;
  CveVerdict &Verdict;
  /// The second are those that decide who can reach the bug.
  std::vector<FunctionId> Named, Likeliest;
};

} // namespace

void locateBug(const Index &Kernel, BuildFiles &Build, const CheckedChange *Fix,
               CveVerdict &Verdict) {
  Locator(Kernel, Build, Verdict).run(Fix);
}

} // namespace kreach
