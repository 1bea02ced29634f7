#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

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

} // namespace kreach
