#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <fmt/core.h>

namespace kreach {

std::string oneLine(std::string_view Text, size_t Longest) {
  std::string Line;
  for (char C : trim(Text)) {
    bool ContinuesCharacter = (C & 0xC0) == 0x80;
    if (Line.size() >= Longest + (ContinuesCharacter ? 3 : 0))
      return printable(Line) + "...";
    if (!isspace(uint8_t(C)))
      Line += C;
    else if (!Line.ends_with(' '))
      Line += ' ';
  }
  return printable(Line);
}

std::string lastLines(std::string_view Printed) {
  constexpr size_t Shown = 12;
  std::vector<std::string_view> Lines = splitLines(trim(Printed));
  std::vector<std::string> Last;
  for (size_t Row = Lines.size() - std::min(Shown, Lines.size());
       Row < Lines.size(); ++Row)
    Last.push_back("  " + oneLine(Lines[Row]));
  return join(Last, "\n");
}

std::string fenced(std::string_view Text, std::string_view Language) {
  size_t Longest = 2;
  for (size_t Run = 0; char One : Text) {
    Run = One == '`' ? Run + 1 : 0;
    Longest = std::max(Longest, Run);
  }
  std::string Fence(Longest + 1, '`');
  return fmt::format("{0}{1}\n{2}{3}{0}", Fence, Language, printable(Text),
                     Text.ends_with('\n') ? "" : "\n");
}

} // namespace kreach
