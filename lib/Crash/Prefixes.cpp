#include "Prefixes.h"
#include "Rules.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

constexpr size_t MaxPrefixLength = 300, MaxPrefixFields = 100, MaxShapes = 8;
/// How many lines before and after an anchor are asked to confirm its prefix.
constexpr size_t NearbyLines = 6;
constexpr size_t Nowhere = std::string_view::npos;

bool isWordPart(char Character) {
  return llvm::isAlnum(Character) || Character == '_' ||
         !llvm::isASCII(Character);
}

bool isOpening(char Character) { return Character == '[' || Character == '('; }

PrefixField fieldOf(std::string_view Word) {
  if (std::ranges::any_of(Word, llvm::isDigit))
    return {'0'};
  if (std::ranges::all_of(Word, llvm::isUpper))
    return {'A'};
  return {'a', std::string(Word)};
}

/// The length of the bracketed group that \p Text starts with, or else 1.
size_t groupLength(std::string_view Text) {
  size_t Bracket = std::string_view("[(<").find(Text[0]);
  for (size_t At = 1, Depth = 1; Bracket != Nowhere && At < Text.size(); ++At) {
    Depth += Text[At] == Text[0];
    if (Text[At] == "])>"[Bracket] && --Depth == 0)
      return At + 1;
  }
  return 1;
}

/// A line's first fields, up to its anchor.
struct LineStart {
  std::vector<PrefixField> Fields;
  /// Where each field ends.
  std::vector<size_t> Ends;
  /// Set if the fields lead up to an anchor.
  size_t Anchor = Nowhere;

  explicit LineStart(std::string_view Line) {
    if (const Pattern &Any = crashRules().Anchor; Any->matches(Line))
      Anchor = Any->group(Line).data() - Line.data();
    Line = Line.substr(0, std::min(Anchor, MaxPrefixLength));
    size_t At = 0;
    while (Fields.size() < MaxPrefixFields &&
           (At = Line.find_first_not_of(" \t", At)) != Nowhere) {
      std::string_view Rest = Line.substr(At);
      std::string_view Word(Rest.begin(),
                            std::ranges::find_if_not(Rest, isWordPart));
      size_t Length = Word.empty() ? groupLength(Rest) : Word.size();
      At += Length;
      // Vendors' kernels put a flag between two groups, or leave it out.
      if (Length == 1 && !Fields.empty() && isOpening(Fields.back().Kind) &&
          Rest.size() > 1 && isOpening(Rest[1]))
        continue;
      Fields.push_back(Word.empty() ? PrefixField{Rest[0]} : fieldOf(Word));
      Ends.push_back(At);
    }
    if (At != Nowhere || Anchor > MaxPrefixLength)
      Anchor = Nowhere;
  }

  /// True if it starts as \p Prefix does. A log level or a month may differ.
  bool has(std::span<const PrefixField> Prefix) const {
    if (Fields.size() < Prefix.size())
      return false;
    // Between two anchors' prefixes, any word may stand for any other.
    bool IsWhole = Anchor != Nowhere && Fields.size() == Prefix.size();
    size_t Differences = 0;
    for (size_t I = 0; I < Prefix.size(); ++I) {
      if (IsWhole ? Fields[I].Kind == Prefix[I].Kind : Fields[I] == Prefix[I])
        continue;
      if (I + 1 == Prefix.size() || ++Differences * 3 >= Prefix.size())
        return false;
    }
    return true;
  }
};

/// Two of the other lines have \p Prefix, or all if there are fewer.
bool isShared(std::span<const PrefixField> Prefix,
              std::span<const LineStart> Starts, size_t Line) {
  size_t Others = 0, Sharing = 0;
  for (size_t I = Line - std::min(Line, NearbyLines);
       I < std::min(Starts.size(), Line + NearbyLines + 1); ++I)
    if (I != Line &&
        (!Starts[I].Fields.empty() || Starts[I].Anchor != Nowhere)) {
      ++Others;
      Sharing += Starts[I].has(Prefix);
    }
  return Sharing >= std::min<size_t>(Others, 2);
}

/// True if all that stands before the line's anchor is a prefix.
bool learnShape(std::deque<PrefixShape> &Shapes,
                std::span<const LineStart> Starts, size_t Line) {
  const LineStart &Start = Starts[Line];
  if (Start.Anchor == Nowhere || Start.Fields.empty())
    return false;
  // A shell's prompt may stand before the prefix of a report's first line.
  for (std::span Prefix(Start.Fields); !Prefix.empty();
       Prefix = Prefix.subspan(1)) {
    auto Known = std::ranges::find_if(Shapes, [&](const PrefixShape &Shape) {
      return std::ranges::equal(Shape.Fields, Prefix);
    });
    if (Known == Shapes.end() && !isShared(Prefix, Starts, Line))
      continue;
    // A longer shape of the same start took in a driver's name or the like.
    std::erase_if(Shapes, [&](const PrefixShape &Shape) {
      return Shape.Fields.size() >= Prefix.size() &&
             std::equal(Prefix.begin(), Prefix.end(), Shape.Fields.begin());
    });
    Shapes.push_front(
        {{Prefix.begin(), Prefix.end()}, Start.Anchor - Start.Ends.back()});
    Shapes.resize(std::min(Shapes.size(), MaxShapes));
    return true;
  }
  return false;
}

} // namespace

std::vector<size_t> PrefixFinder::measure(std::span<const std::string> Lines) {
  std::vector<LineStart> Starts(Lines.begin(), Lines.end());
  std::vector<size_t> Lengths(Lines.size());
  for (size_t I = 0, Ahead = 0; I < Lines.size(); ++I) {
    // A report's first line need not be an anchor, so learning runs ahead.
    for (; Ahead < std::min(Lines.size(), I + NearbyLines); ++Ahead)
      if (learnShape(Shapes, Starts, Ahead))
        Lengths[Ahead] = Starts[Ahead].Anchor;
    if (Lengths[I])
      continue;
    for (const PrefixShape &Shape : Shapes)
      if (Starts[I].has(Shape.Fields)) {
        size_t End = Starts[I].Ends[Shape.Fields.size() - 1];
        End = std::min({End + Shape.Gap, Lines[I].find_first_not_of(" \t", End),
                        Lines[I].size()});
        Lengths[I] = std::max(Lengths[I], End);
      }
  }
  return Lengths;
}

} // namespace kreach
