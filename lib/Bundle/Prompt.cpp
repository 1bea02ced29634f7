#include "kreach/Bundle/Prompt.h"
#include "kreach/Index/Index.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

enum class Glyph : uint8_t { Lower, Upper, Digit, Blank, Sign, Other };

Glyph glyphOf(unsigned char Byte) {
  if (Byte >= 'a' && Byte <= 'z')
    return Glyph::Lower;
  if (Byte >= 'A' && Byte <= 'Z')
    return Glyph::Upper;
  if (Byte >= '0' && Byte <= '9')
    return Glyph::Digit;
  if (Byte == ' ' || Byte == '\t' || Byte == '\n')
    return Glyph::Blank;
  return Byte > ' ' && Byte < 127 ? Glyph::Sign : Glyph::Other;
}

} // namespace

size_t estimateTokens(std::string_view Text) {
  // How many characters of each kind make a token.
  constexpr size_t PerToken[] = {6, 3, 3, 12, 2, 1};
  size_t Tokens = 0;
  for (size_t At = 0, End = 0; At < Text.size(); At = End) {
    Glyph Kind = glyphOf(Text[At]);
    while (End < Text.size() && glyphOf(Text[End]) == Kind)
      ++End;
    // One space or underscore joins the word after it.
    bool Joins = End - At == 1 && (Text[At] == ' ' || Text[At] == '_') &&
                 End < Text.size() && glyphOf(Text[End]) != Glyph::Digit;
    if (!Joins)
      Tokens +=
          (End - At + PerToken[size_t(Kind)] - 1) / PerToken[size_t(Kind)];
  }
  return Tokens;
}

std::string_view headWithin(std::string_view Text, size_t Tokens) {
  size_t End = 0;
  for (std::string_view Line : splitLines(Text)) {
    size_t Cost = estimateTokens(Line) + 1;
    if (Cost > Tokens)
      break;
    Tokens -= Cost;
    End = Line.data() + Line.size() - Text.data();
  }
  return Text.substr(0, End + (End > 0));
}

std::string escapedName(std::string_view Name) {
  bool IsPrintable = printable(Name) == Name;
  std::string Text;
  for (unsigned char Byte : Name)
    if (Byte < ' ' || Byte == '`' || Byte == '|' ||
        (Byte > '~' && !IsPrintable))
      Text += fmt::format("\\x{:02x}", Byte);
    else
      Text += char(Byte);
  return Text;
}

std::string schemaForPrompt(std::string_view Name) {
  return fenced(
      dumpJson(readJson(profilesDirectory() / "schemas" / Name, MiB), -1),
      "json");
}

std::string numberedSource(const Index &Kernel, std::string_view File,
                           unsigned First, unsigned Last) {
  const std::vector<std::string> &Lines = Kernel.sourceLines(File);
  std::string Text;
  for (size_t Line = std::max(First, 1U);
       Line <= std::min<size_t>(Last, Lines.size()); ++Line)
    Text += numberedLine(Line, Lines[Line - 1]);
  return Text;
}

std::string numberedLine(size_t Number, std::string_view Text) {
  constexpr size_t LongestLine = 400;
  size_t End = std::min(Text.size(), LongestLine);
  while (End < Text.size() && (Text[End] & 0xC0) == 0x80)
    ++End;
  return fmt::format("{}{}{}{}\n", Number, Text.empty() ? "" : "\t",
                     Text.substr(0, End),
                     End < Text.size() ? " [line cut]" : "");
}

} // namespace kreach
