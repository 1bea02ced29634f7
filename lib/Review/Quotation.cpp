#include "Quotation.h"
#include "kreach/CText/Comments.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <re2/re2.h>

namespace kreach {
namespace {

/// How many lines "..." may stand for.
constexpr unsigned MaxEllipsisLines = 80;
/// Text in more pieces than this is no quotation, and slow to look for.
constexpr size_t MaxPieces = 16;

/// Text without its spacing, and the line of each character.
struct Squeezed {
  std::string Text;
  std::vector<unsigned> LineOf;
};

Squeezed squeeze(const std::vector<std::string> &Lines, bool KeepComments) {
  Squeezed Result;
  std::string Text = join(Lines, "\n");
  unsigned Line = 1;
  for (char C : KeepComments ? Text : withoutComments(Text)) {
    Line += C == '\n';
    if (!isspace(uint8_t(C)) && C != '\\') {
      Result.Text += C;
      Result.LineOf.push_back(Line);
    }
  }
  return Result;
}

std::vector<std::string> quotedPieces(std::string Quote, bool DropNumbers) {
  static const RE2 Fence(R"(^\s*`+(c\n)?|`+\s*$)"),
      Number(R"((?m)^[ \t>*]*\d+[ \t]*[:|]?)"),
      Ellipsis(R"((/\*\s*)?\[?(\.\.\.|…)\]?(\s*\*/)?)");
  RE2::GlobalReplace(&Quote, Fence, "");
  if (DropNumbers)
    RE2::GlobalReplace(&Quote, Number, "");
  RE2::GlobalReplace(&Quote, Ellipsis, "\1");
  std::vector<std::string> Pieces(1);
  for (char C : squeeze({Quote}, true).Text)
    if (C == '\1')
      Pieces.emplace_back();
    else
      Pieces.back() += C;
  std::erase(Pieces, "");
  return Pieces;
}

void findPieces(const Squeezed &Source, const std::vector<std::string> &Pieces,
                std::vector<LineSpan> &Found) {
  if (Pieces.empty() || Pieces.size() > MaxPieces)
    return;
  std::string_view Text = Source.Text;
  for (size_t Start = 0; (Start = Text.find(Pieces[0], Start)) != Text.npos;
       ++Start) {
    size_t End = Start + Pieces[0].size();
    for (size_t I = 1; I < Pieces.size() && End != Text.npos; ++I) {
      size_t Limit =
          std::ranges::upper_bound(Source.LineOf,
                                   Source.LineOf[End - 1] + MaxEllipsisLines) -
          Source.LineOf.begin();
      size_t At = Text.substr(0, Limit).find(Pieces[I], End);
      End = At == Text.npos ? At : At + Pieces[I].size();
    }
    if (End != Text.npos)
      Found.push_back({Source.LineOf[Start], Source.LineOf[End - 1]});
  }
}

} // namespace

std::vector<LineSpan> findQuotation(const std::vector<std::string> &Lines,
                                    std::string_view Quote) {
  std::vector<LineSpan> Found;
  std::vector<std::string> AsGiven = quotedPieces(std::string(Quote), false),
                           Unnumbered = quotedPieces(std::string(Quote), true);
  for (bool KeepComments : {true, false}) {
    Squeezed Source = squeeze(Lines, KeepComments);
    findPieces(Source, AsGiven, Found);
    if (Unnumbered != AsGiven)
      findPieces(Source, Unnumbered, Found);
  }
  return Found;
}

} // namespace kreach
