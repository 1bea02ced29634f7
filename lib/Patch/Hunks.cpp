#include "Hunks.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Regex.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

using LineList = std::vector<std::string_view>;

/// What is left of \p Line after \p Start, if it starts so in all but spacing.
std::optional<llvm::StringRef> afterStart(llvm::StringRef Line,
                                          llvm::StringRef Start) {
  auto SkipSpacing = [](llvm::StringRef &Text) {
    Text = Text.ltrim();
    while (Text.consume_front("\u00A0"))
      Text = Text.ltrim();
  };
  for (;; Line = Line.drop_front(), Start = Start.drop_front()) {
    SkipSpacing(Line);
    SkipSpacing(Start);
    if (Start.empty())
      return Line;
    if (Line.empty() || Line[0] != Start[0])
      return std::nullopt;
  }
}

/// Where \p Wanted starts, as near to \p Expected as can be and not before
/// \p First.
template <typename Test>
std::optional<size_t> locate(const LineList &Lines, const LineList &Wanted,
                             size_t First, int64_t Expected, Test Same) {
  if (First + Wanted.size() > Lines.size())
    return std::nullopt;
  auto Low = int64_t(First), High = int64_t(Lines.size() - Wanted.size());
  Expected = std::clamp(Expected, Low, High);
  for (int64_t Step = 0; Expected + Step <= High || Expected - Step >= Low;
       ++Step)
    for (int64_t At : {Expected + Step, Expected - Step})
      if (At >= Low && At <= High &&
          std::equal(Wanted.begin(), Wanted.end(), Lines.begin() + At, Same))
        return At;
  return std::nullopt;
}

/// For a hunk whose tabs and spaces a mail program or a terminal has changed.
std::optional<size_t> locateRespaced(const LineList &Lines, const Hunk &Part,
                                     const LineList &Wanted, size_t First,
                                     int64_t Expected) {
  constexpr size_t ShortestWrapped = 40;
  return locate(Lines, Wanted, First, Expected,
                [&](const std::string_view &Own, std::string_view Line) {
                  // If the last line is wrapped, its rest is outside the hunk.
                  std::optional<llvm::StringRef> Rest = afterStart(Line, Own);
                  return Rest &&
                         (Rest->empty() || (&Own == &Wanted.back() &&
                                            Part.Lines.back()[0] == ' ' &&
                                            Own.size() >= ShortestWrapped));
                });
}

/// The last word before the first "(" of a line that starts at the margin.
std::string_view headedBy(std::string_view Line) {
  static const Regex Name(R"(\A(?:[A-Za-z_][^(]*?)??(\w+) ?\()");
  return Line.starts_with('\t') ? "" : Name.group(Line);
}

/// Sibling functions are often alike to the letter, and one may have had a
/// check all along that a patch adds to the other. \p Above is the text before
/// the match.
bool isAstray(const FileDiff &File, const Hunk &Part,
              std::span<const std::string_view> Above) {
  std::string_view Stated =
      headedBy(trim(llvm::StringRef(Part.Header).rsplit("@@").second));
  // A header names the function before, if the hunk holds the start of its own.
  for (std::string_view Line : Part.Lines) {
    if (Stated.empty() || !headedBy(Line.substr(1)).empty())
      return false;
    if (Line[0] != ' ')
      break;
  }
  for (std::string_view Line : llvm::reverse(Above))
    if (std::string_view Found = headedBy(Line); !Found.empty())
      // The patch itself may rename it.
      return Found != Stated && llvm::none_of(File.Hunks, [&](const Hunk &Any) {
               return llvm::any_of(Any.Lines, [&](std::string_view Own) {
                 return Own[0] != ' ' && headedBy(Own.substr(1)) == Found;
               });
             });
  return false;
}

} // namespace

LineList Hunk::side(char Sign) const {
  LineList Side;
  for (std::string_view Line : Lines)
    if (Line[0] == ' ' || Line[0] == Sign)
      Side.push_back(Line.substr(1));
  return Side;
}

Range locateSide(std::span<const std::string> File, const Hunk &Part,
                 char Sign) {
  LineList Side = Part.side(Sign);
  std::optional<size_t> At =
      locate({File.begin(), File.end()}, Side, 0,
             int64_t(Sign == '+' ? Part.NewStart : Part.OldStart) - 1,
             std::equal_to());
  return At ? Range{uint32_t(*At + 1), uint32_t(Side.size())} : Range();
}

void HunkFit::operator+=(const HunkFit &More) {
  Misfit = Misfit.empty() ? More.Misfit : Misfit;
  Hunks += More.Hunks;
  Lines += More.Lines;
  Displacement += More.Displacement;
  Respaced += More.Respaced;
  Astray += More.Astray;
}

std::string applyHunks(std::string_view Text, const FileDiff &File,
                       bool Reverse, HunkFit &Fit) {
  static const Regex NoBreakSpace(R"(\xC2\xA0)");
  const char Adds = Reverse ? '-' : '+';
  LineList Lines = splitLines(Text);
  std::string Result;
  size_t Done = 0;
  auto CopyUpTo = [&](size_t End) {
    for (; Done < End; ++Done)
      Result.append(Lines[Done]) += '\n';
  };
  int64_t Drift = 0;
  for (const Hunk &Part : File.Hunks) {
    LineList From = Part.side(Reverse ? '+' : '-');
    int64_t Stated =
        int64_t(Reverse ? Part.NewStart : Part.OldStart) - !From.empty();
    std::optional<size_t> At =
        locate(Lines, From, Done, Stated + Drift, std::equal_to());
    bool Respaced = !At;
    if (Respaced)
      At = locateRespaced(Lines, Part, From, Done, Stated + Drift);
    if (!At) {
      Fit.Misfit = fmt::format(
          "hunk {} of {} ({}) matches nowhere{}", &Part - File.Hunks.data() + 1,
          oneLine(File.path()), oneLine(Part.Header),
          File.IsMended     ? ", and a mail program has wrapped its lines or "
                              "stripped their first column"
          : File.IsCombined ? " (it is from a merge's combined diff)"
                            : "");
      return {};
    }
    Drift = int64_t(*At) - Stated;
    Fit += {"", 1, From.size(), size_t(std::abs(Drift)), Respaced};
    Fit.Astray += Drift && isAstray(File, Part, std::span(Lines).first(*At));
    CopyUpTo(*At);
    for (llvm::StringRef Line : Part.Lines)
      if (Line[0] == ' ')
        CopyUpTo(Done + 1);
      else if (Line[0] != Adds)
        ++Done;
      else if (Respaced)
        Result += NoBreakSpace.replace(Line.substr(1).rtrim(), " ") + '\n';
      else
        Result.append(Line.substr(1)) += '\n';
  }
  CopyUpTo(Lines.size());
  return Result;
}

} // namespace kreach
