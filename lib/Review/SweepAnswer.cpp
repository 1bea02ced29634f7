#include "kreach/Review/SweepAnswer.h"
#include "Fields.h"
#include "LastWord.h"
#include "Prose.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Of 12, "12", "line 12" or [12, 14]; 0 if there is none.
unsigned firstNumberIn(const Json &Value) {
  static const RE2 Digits(R"(^\D*(\d{1,9})(?:\D|$))");
  unsigned Number = 0;
  RE2::PartialMatch(dumpJson(Value, -1), Digits, &Number);
  return Number;
}

Suspect suspectFrom(const Json &Item) {
  auto [File, Function] =
      splitTarget(cleanTarget(loose::text(Item, "function")));
  if (File.empty())
    File = trim(loose::text(Item, "file"));
  Suspect Named{File, Function, firstNumberIn(member(Item, "line")),
                oneLine(loose::text(Item, "reason"), KiB)};
  if (Named.Reason.empty() || (Named.Function.empty() && !Named.Line))
    throw InputError("each suspect must be an object with a \"function\", a "
                     "\"line\" and a \"reason\"");
  return Named;
}

/// A name counts for more than a line, which a model may miscount; but a name
/// that the prompt lacks may be that of the callee on the line.
const CodeVersion *homeOf(const Suspect &Named,
                          std::span<const CodeVersion> Shown) {
  std::vector<std::string> Spellings =
      sourceNames().spellingsOf(Named.Function);
  const CodeVersion *Best = nullptr;
  std::tuple<bool, bool, bool> BestFit;
  for (const CodeVersion &Code : Shown) {
    std::string Own = "/" + escapedName(Code.File), Given = "/" + Named.File;
    bool HasName = std::ranges::count(Spellings, Code.Function),
         HasFile = Own.ends_with(Given) || Given.ends_with(Own),
         HasLine = Code.contains(Named.Line);
    bool IsOnlyFile =
        Named.File.empty() && Shown.front().File == Shown.back().File;
    if (std::tuple Fit(HasName, HasFile, HasLine);
        (HasName || (HasLine && (HasFile || IsOnlyFile))) && Fit > BestFit)
      std::tie(Best, BestFit) = std::pair(&Code, Fit);
  }
  return Best;
}

} // namespace

SweepAnswer parseSweepAnswer(std::string_view Given) {
  Json Object = readLastList(answerText(Given), "suspects");
  if (Object["suspects"].size() > MaxSuspects)
    throw InputError("it has more than the limit of {} suspects", MaxSuspects);
  return {firstNumberIn(member(Object, "sweep")),
          mapped(Object["suspects"], suspectFrom)};
}

std::string sweepSchema() {
  return dumpJson(
      readJson(profilesDirectory() / "schemas/sweep-answer.json", MiB), -1);
}

std::string sweepInstructions() {
  return renderTemplate("sweep-format.md", Json::object()) + '\n' +
         schemaForPrompt("sweep-answer.json") + '\n';
}

PlacedSuspects placeSuspects(const SweepAnswer &Said,
                             std::span<const CodeVersion> Shown) {
  PlacedSuspects Found;
  for (const Suspect &Named : Said.Suspects) {
    const CodeVersion *Code = homeOf(Named, Shown);
    if (!Code) {
      Found.Unplaced.push_back(fmt::format("{} at {}:{}: {}", Named.Function,
                                           oneLine(Named.File), Named.Line,
                                           Named.Reason));
      continue;
    }
    unsigned Line = Code->contains(Named.Line) ? Named.Line : Code->Line;
    auto Same =
        std::ranges::find_if(Found.Placed, [&](const PlacedSuspect &Other) {
          return Other.Code == *Code && Other.Line == Line;
        });
    if (Same == Found.Placed.end())
      Found.Placed.push_back({*Code, Line, Named.Reason});
    else if (Same->Reason.find(Named.Reason) == std::string::npos)
      Same->Reason += '\n' + Named.Reason;
  }
  if (Found.Placed.empty() && !Found.Unplaced.empty())
    throw InputError("none of its suspects lies in a function of this prompt");
  return Found;
}

} // namespace kreach
