#include "WarningDiff.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct SideWarning {
  SecurityFinding Found;
  /// Where its line is after the change.
  unsigned NewLine = 0;
  bool IsOnChangedLine = false;
};

std::vector<SideWarning> warningsOf(const ParsedChange &Parsed,
                                    const AnalysedSide &Own,
                                    const AnalysedSide &Other, bool IsAfter) {
  const Graph &Calls = Own.Checked.graph();
  std::vector<SideWarning> All;
  for (const Signal &Hit : Own.Checked.signals().Hits) {
    if (!Hit.isWarning())
      continue;
    CodeKey Key(Calls.file(Hit.In), Calls.name(Hit.In));
    SideWarning One{{.Does = IsAfter ? SecurityFinding::Effect::Adds
                                     : SecurityFinding::Effect::Removes,
                     .Function = Key.second,
                     .File = Key.first,
                     .Line = Hit.Line,
                     .Detail = std::string(Calls.text(Hit.Summary)),
                     .Detector = std::string(Hit.kind().Name)},
                    Hit.Line};
    if (const CodeChange *Change = Parsed.changeOf(Key.first)) {
      const ChangedLines &Lines = Change->Text.AllLines;
      One.IsOnChangedLine = std::ranges::binary_search(
          IsAfter ? Lines.Added : Lines.Removed, Hit.Line);
      One.NewLine = IsAfter ? Hit.Line : Lines.toNew(Hit.Line);
    }
    // A parse keeps only the inlines that its file uses.
    if (!Other.Code.find(Key) && !One.IsOnChangedLine &&
        Calls[Hit.In].has(Definition::Shared))
      continue;
    for (const SignalStep &Step : Own.Checked.signals().chainOf(Hit))
      One.Found.Chain.push_back({std::string(Calls.file(Step.In)), Step.Line,
                                 std::string(Calls.text(Step.Note))});
    All.push_back(std::move(One));
  }
  return All;
}

bool inSameFunction(const SideWarning &Old, const SideWarning &New) {
  return Old.Found.File == New.Found.File &&
         Old.Found.Function == New.Found.Function;
}

bool saysTheSame(const SideWarning &Old, const SideWarning &New) {
  static const Regex LineNumber(R"(\blines? \d+)");
  return LineNumber.replace(Old.Found.Detail, "") ==
         LineNumber.replace(New.Found.Detail, "");
}

/// The ways in which two warnings of one detector are the same, surest first.
bool (*const SameWarning[])(const SideWarning &, const SideWarning &) = {
    [](const SideWarning &Old, const SideWarning &New) {
      return Old.Found.File == New.Found.File && !Old.IsOnChangedLine &&
             Old.NewLine == New.NewLine;
    },
    [](const SideWarning &Old, const SideWarning &New) {
      return inSameFunction(Old, New) && saysTheSame(Old, New);
    },
    // Code that is moved to another function or file.
    [](const SideWarning &Old, const SideWarning &New) {
      return Old.IsOnChangedLine && New.IsOnChangedLine &&
             saysTheSame(Old, New);
    },
    [](const SideWarning &Old, const SideWarning &New) {
      return inSameFunction(Old, New) && Old.IsOnChangedLine &&
             New.IsOnChangedLine;
    }};

} // namespace

std::vector<SecurityFinding> compareWarnings(const ParsedChange &Parsed,
                                             const AnalysedChange &Sides) {
  std::vector<SideWarning> Gone = warningsOf(Parsed, *Sides.Before,
                                             *Sides.After, false),
                           Come = warningsOf(Parsed, *Sides.After,
                                             *Sides.Before, true);
  for (auto *IsSame : SameWarning)
    std::erase_if(Gone, [&](const SideWarning &Old) {
      auto Match = std::ranges::find_if(Come, [&](const SideWarning &New) {
        return Old.Found.Detector == New.Found.Detector && IsSame(Old, New);
      });
      if (Match == Come.end())
        return false;
      Come.erase(Match);
      return true;
    });
  std::vector<SecurityFinding> Found;
  for (std::vector<SideWarning> *Rest : {&Come, &Gone})
    for (SideWarning &One : *Rest)
      Found.push_back(std::move(One.Found));
  return Found;
}

} // namespace kreach
