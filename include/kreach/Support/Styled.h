// Text for people: styles, wrapping and tables. A style is kept beside the
// characters and never among them, so quoted source cannot choose one.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace kreach {

enum class Style : uint8_t {
  Plain,
  Heading,
  Name,  ///< What a row is about, such as a function.
  Place, ///< A file and line.
  Faint,
  Good,
  Warning,
  Bad,
};

/// Its characters are printable (Text.h).
class Styled {
public:
  Styled() = default;
  Styled(std::string_view Text, Style Look = Style::Plain);
  Styled(const std::string &Text, Style Look = Style::Plain)
      : Styled(std::string_view(Text), Look) {}
  Styled(const char *Text, Style Look = Style::Plain)
      : Styled(std::string_view(Text), Look) {}

  Styled &operator+=(const Styled &More);
  friend Styled operator+(Styled Left, const Styled &Right) {
    Left += Right;
    return Left;
  }

  bool empty() const { return Text.empty(); }
  const std::string &plain() const { return Text; }
  /// With a terminal's escape codes. Each line sets and resets its own.
  std::string coloured() const;
  /// \p Part is a view into plain().
  Styled slice(std::string_view Part) const;
  /// Gives \p Look to the bytes of \p Part that have no style yet.
  void paint(std::string_view Part, Style Look);

private:
  std::string Text;
  /// One for each byte.
  std::vector<Style> Looks;
};

/// Breaks the lines that are wider than \p Width, at spaces. The rest of a line
/// goes under its last column if there is room, and else a little further in
/// than its start. No word is cut. A Width of 0 is no limit.
Styled wrapped(const Styled &Text, size_t Width);

/// Rows whose cells line up.
class TextTable {
public:
  /// Every line starts with \p Indent spaces.
  explicit TextTable(size_t Indent = 0) : Indent(Indent) {}

  void addHeading(const std::vector<std::string> &Titles);
  void add(std::vector<Styled> Cells) { Rows.push_back(std::move(Cells)); }
  void alignRight(size_t Column) { RightAligned.push_back(Column); }
  bool empty() const { return Rows.empty(); }

  /// Columns that do not fit in \p Width move to a further line of their row.
  /// Nothing is cut. With a Width of 0, each row is one line.
  Styled fit(size_t Width) const;

private:
  std::vector<size_t> columnWidths(size_t Percentile) const;

  size_t Indent;
  std::vector<std::vector<Styled>> Rows;
  std::vector<size_t> RightAligned;
};

} // namespace kreach
