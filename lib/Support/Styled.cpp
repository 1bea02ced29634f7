#include "kreach/Support/Styled.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Unicode.h>
#include <numeric>

namespace kreach {
namespace {

constexpr size_t ColumnGap = 2;
/// Text is not wrapped into a narrower column than this.
constexpr size_t NarrowestColumn = 40;

size_t columnsOf(std::string_view Text) {
  int Columns = llvm::sys::unicode::columnWidthUTF8(Text);
  return Columns < 0 ? Text.size() : size_t(Columns);
}

std::string blanks(size_t Count) { return std::string().append(Count, ' '); }

size_t marginOf(std::string_view Line) {
  return std::min(Line.find_first_not_of(' '), Line.size());
}

size_t hangingIndent(std::string_view Line, size_t Width) {
  size_t Margin = marginOf(Line), Gap = Line.rfind("  ");
  if (Gap != Line.npos && Gap > Margin)
    if (size_t Column = columnsOf(Line.substr(0, Gap + 2));
        Column + NarrowestColumn <= Width)
      return Column;
  return std::min(Margin + 2, Width / 2);
}

Styled wrappedLine(const Styled &Whole, std::string_view Line, size_t Width) {
  size_t Hanging = hangingIndent(Line, Width), Column = 0;
  Styled Broken;
  while (!Line.empty()) {
    size_t Gap = marginOf(Line);
    std::string_view Word = Line.substr(0, Line.find(' ', Gap));
    Line.remove_prefix(Word.size());
    if (Column > Hanging && Column + columnsOf(Word) > Width) {
      Word.remove_prefix(Gap);
      // A long path is better further out than over the edge.
      Column = std::min(Hanging, Width - std::min(Width, columnsOf(Word)));
      Broken += '\n' + blanks(Column);
    }
    Broken += Whole.slice(Word);
    Column += columnsOf(Word);
  }
  return Broken;
}

} // namespace

Styled::Styled(std::string_view Text, Style Look)
    : Text(printable(Text)), Looks(this->Text.size(), Look) {}

Styled &Styled::operator+=(const Styled &More) {
  Text += More.Text;
  llvm::append_range(Looks, More.Looks);
  return *this;
}

std::string Styled::coloured() const {
  constexpr const char *Codes[] = {"",         "\033[1m",   "\033[1m",
                                   "\033[36m", "\033[2m",   "\033[32m",
                                   "\033[33m", "\033[1;31m"};
  std::string Shown;
  Style Now = Style::Plain;
  auto SwitchTo = [&](Style Next) {
    if (Next == Now)
      return;
    Shown += Now == Style::Plain ? "" : "\033[m";
    Shown += Codes[size_t(Now = Next)];
  };
  for (auto [Byte, Look] : llvm::zip(Text, Looks)) {
    SwitchTo(Byte == '\n' ? Style::Plain : Look);
    Shown += Byte;
  }
  SwitchTo(Style::Plain);
  return Shown;
}

Styled Styled::slice(std::string_view Part) const {
  Styled Piece;
  Piece.Text = Part;
  auto First = Looks.begin() + (Part.data() - Text.data());
  Piece.Looks.assign(First, First + std::ssize(Part));
  return Piece;
}

void Styled::paint(std::string_view Part, Style Look) {
  auto First = Looks.begin() + (Part.data() - Text.data());
  std::replace(First, First + std::ssize(Part), Style::Plain, Look);
}

Styled wrapped(const Styled &Text, size_t Width) {
  if (!Width)
    return Text;
  Styled Lines;
  llvm::ListSeparator LineEnd("\n");
  for (std::string_view Line : llvm::split(Text.plain(), '\n')) {
    Lines += llvm::StringRef(LineEnd).str();
    if (!Line.empty())
      Lines += columnsOf(Line) > Width ? wrappedLine(Text, Line, Width)
                                       : Text.slice(Line);
  }
  return Lines;
}

void TextTable::addHeading(const std::vector<std::string> &Titles) {
  add(mapped(Titles, [](const std::string &Title) {
    return Styled(Title, Style::Heading);
  }));
}

std::vector<size_t> TextTable::columnWidths(size_t Percentile) const {
  std::vector<std::vector<size_t>> Columns;
  for (const std::vector<Styled> &Row : Rows) {
    Columns.resize(std::max(Columns.size(), Row.size()));
    for (auto [Cell, Column] : llvm::zip(Row, Columns))
      if (!Cell.empty())
        Column.push_back(columnsOf(Cell.plain()));
  }
  return mapped(Columns, [&](std::vector<size_t> &Widths) {
    std::ranges::sort(Widths);
    return Widths.empty() ? 0
                          : Widths[std::min(Widths.size() * Percentile / 100,
                                            Widths.size() - 1)];
  });
}

Styled TextTable::fit(size_t Width) const {
  constexpr size_t FurtherIn = 4;
  if (Rows.empty())
    return {};
  std::vector<size_t> Widths = columnWidths(100);
  // A few wide cells must not push every row over the edge.
  if (Width &&
      std::reduce(Widths.begin(), Widths.end() - 1,
                  Indent + ColumnGap * (Widths.size() - 1) +
                      std::min(Widths.back(), NarrowestColumn)) > Width)
    Widths = columnWidths(95);

  // Where each column starts. One that starts at 0 starts a line.
  std::vector<size_t> Starts;
  for (size_t Next = 0, Margin = Indent; const size_t &Own : Widths) {
    size_t Needs =
        &Own == &Widths.back() ? std::min(Own, NarrowestColumn) : Own;
    if (Width && Next && Own && Margin + Next + Needs > Width)
      std::tie(Next, Margin) = std::pair(0, Indent + FurtherIn);
    Starts.push_back(Next);
    Next += Own ? Own + ColumnGap : 0;
  }

  Styled Text;
  for (const std::vector<Styled> &Row : Rows) {
    Styled Line;
    size_t Margin = Indent;
    auto EndLine = [&] {
      if (Line.empty())
        return;
      Text += wrapped(blanks(Margin) + std::exchange(Line, {}) + "\n", Width);
      Margin = Indent + marginOf(Row[0].plain()) + FurtherIn;
    };
    for (auto [Column, Cell] : llvm::enumerate(Row)) {
      if (!Starts[Column])
        EndLine();
      if (Cell.empty())
        continue;
      size_t Used = columnsOf(Line.plain()), Start = Starts[Column];
      if (llvm::is_contained(RightAligned, Column))
        Start +=
            Widths[Column] - std::min(Widths[Column], columnsOf(Cell.plain()));
      // On a further line, there is nothing above to line up with.
      if (Used || Margin == Indent)
        Line += blanks(std::max(Start, Used ? Used + ColumnGap : 0) - Used);
      Line += Cell;
    }
    EndLine();
  }
  return Text;
}

} // namespace kreach
