#include "RawCommand.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>

namespace kreach {

bool RawCommand::has(std::string_view Word) const {
  return std::ranges::find(Words, Word) != Words.end();
}

std::string RawCommand::forcedHeader() const {
  for (llvm::StringRef Word : Words)
    if (Word.ends_with(ForcedHeader)) {
      Word.consume_front("-include");
      return Word.str();
    }
  return "";
}

fs::path RawCommand::objectRoot() const {
  for (llvm::StringRef Word : Words)
    if (Word.consume_back("/include/generated") && Word.contains("arch/")) {
      Word.consume_front("-I");
      return normalPath(Directory / Word.rsplit("arch/").first.str());
    }
  return normalPath(Directory);
}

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

bool isKernelSource(const fs::path &Directory) {
  return isFile(Directory / "Makefile") && isFile(Directory / "Kconfig") &&
         isDirectory(Directory / "arch");
}

fs::path normalPath(const fs::path &Path) {
  return (Path / "").lexically_normal().parent_path();
}

std::string versionOf(const fs::path &SourceRoot) {
  std::string Text = readIfThere(SourceRoot / "Makefile", MaxConfigSize);
  std::string Version;
  for (llvm::StringRef Line :
       splitLines(std::string_view(Text).substr(0, KiB))) {
    auto [Name, Value] = Line.split('=');
    Name = Name.trim();
    if (Name == "PATCHLEVEL" || Name == "SUBLEVEL")
      Version += '.' + Value.trim().str();
    else if (Name == "VERSION" || Name == "EXTRAVERSION")
      Version += Value.trim().str();
  }
  return Version;
}

} // namespace kreach
