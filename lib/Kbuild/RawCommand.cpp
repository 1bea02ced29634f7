#include "RawCommand.h"

namespace kreach {

std::vector<std::string> splitShellWords(std::string_view Line) {
  constexpr std::string_view Blanks = " \t\r\n", Separators = ";&|",
                             EscapedInQuotes = "\"\\$`";
  std::vector<std::string> Words;
  bool InWord = false;
  char Quote = 0;
  for (size_t I = 0; I < Line.size(); ++I) {
    char C = Line[I];
    if (!Quote && Separators.find(C) != Separators.npos)
      break;
    if (!Quote && Blanks.find(C) != Blanks.npos) {
      InWord = false;
      continue;
    }
    if (!InWord)
      Words.emplace_back();
    InWord = true;
    bool Escapes = C == '\\' && I + 1 < Line.size() && Quote != '\'' &&
                   (!Quote || EscapedInQuotes.find(Line[I + 1]) != Line.npos);
    if (Escapes)
      Words.back() += Line[++I];
    else if (Quote && C == Quote)
      Quote = 0;
    else if (!Quote && (C == '\'' || C == '"'))
      Quote = C;
    else
      Words.back() += C;
  }
  return Words;
}

bool isFile(const fs::path &Path) {
  std::error_code Ignored;
  return fs::is_regular_file(Path, Ignored);
}

bool isDirectory(const fs::path &Path) {
  std::error_code Ignored;
  return fs::is_directory(Path, Ignored);
}

} // namespace kreach
