#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {

DotConfig::DotConfig(std::string_view Text) {
  for (llvm::StringRef Line : splitLines(Text)) {
    Line = Line.trim();
    if (Line.consume_front("CONFIG_") && Line.contains('=')) {
      auto [Name, Value] = Line.split('=');
      if (Value.consume_front("\""))
        Value.consume_back("\"");
      Values[Name.str()] = Value.str();
    } else if (Line.consume_front("# CONFIG_")) {
      if (Line.consume_back(" is not set"))
        Values[Line.str()] = "n";
    } else if (Line.consume_front("# Linux/") &&
               Line.ends_with("Kernel Configuration")) {
      Arch = Line.split(' ').first.str();
      Version = Line.split(' ').second.split(' ').first.str();
    }
  }
}

DotConfig DotConfig::read(const fs::path &Path) {
  return DotConfig(cleanText(readIfThere(Path, MaxConfigSize)));
}

std::string_view DotConfig::value(std::string_view Name) const {
  auto Found = Values.find(Name);
  return Found == Values.end() ? "n" : std::string_view(Found->second);
}

bool DotConfig::isOn(std::string_view Name) const {
  std::string_view Value = value(Name);
  return Value == "y" || Value == "m";
}

} // namespace kreach
