#include "kreach/Policy/Sysctls.h"
#include "kreach/Support/Text.h"
#include <fnmatch.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {

/// If the first separator is a dot, dots and slashes change places.
static std::string pathOfKey(llvm::StringRef Key) {
  Key.consume_front("/proc/sys/");
  std::string Path = Key.ltrim('/').str();
  if (size_t First = Path.find_first_of("./");
      First != Path.npos && Path[First] == '.')
    for (char &C : Path)
      C = C == '.' ? '/' : C == '/' ? '.' : C;
  return Path;
}

void Sysctls::assign(std::string_view Key, std::string_view Text,
                     PolicyLine From) {
  Assignment Made{pathOfKey(Key), std::string(Text), std::move(From)};
  if (Made.Path.find_first_of("*?[") != Made.Path.npos)
    Globs.push_back(std::move(Made));
  else
    Explicit[llvm::StringRef(Made.Path).lower()] = Made;
}

void Sysctls::read(std::string_view Text, const std::string &File) {
  for (PolicyLine From{File}; std::string_view Whole : splitLines(Text)) {
    ++From.Line;
    llvm::StringRef Line = trim(Whole);
    // What sysctl itself says about the keys and files that it reads.
    if (Line.empty() || Line[0] == '#' || Line[0] == ';' ||
        Line.starts_with("sysctl: ") || Line.starts_with("* Applying "))
      continue;
    bool MayFail = Line.consume_front("-");
    auto [Key, Value] = Line.split('=');
    Key = Key.trim();
    if (Key.empty() || Key.find_first_of(" \t") != Key.npos ||
        (!MayFail && !Line.contains('=')))
      From.reject("this is not a sysctl setting; write KEY = VALUE");
    if (Line.contains('='))
      assign(Key, Value.trim(), From);
    else
      Explicit.try_emplace(llvm::StringRef(pathOfKey(Key)).lower(),
                           Assignment{pathOfKey(Key), std::nullopt, From});
  }
}

std::optional<Sysctls::Value> Sysctls::find(std::string_view Name) const {
  std::string Path = pathOfKey(Name);
  const Assignment *Found = nullptr;
  if (auto Named = Explicit.find(llvm::StringRef(Path).lower());
      Named != Explicit.end()) {
    Found = &Named->second;
    if (Found->Path != Path)
      Found->From.reject(fmt::format(
          "the kernel ignores a key in this letter case; write {}", Name));
  } else {
    for (const Assignment &Glob : Globs)
      if (!fnmatch(Glob.Path.c_str(), Path.c_str(), FNM_PATHNAME))
        Found = &Glob;
  }
  if (!Found || !Found->Text)
    return std::nullopt;
  // The kernel reads one number and stops.
  llvm::StringRef Word = llvm::getToken(*Found->Text).first;
  Value Given{0, Found->From};
  if (uint64_t Large = 0; Word.getAsInteger(0, Given.Number)) {
    if (Word.getAsInteger(0, Large))
      Found->From.reject(fmt::format(
          "{} takes a number, and this is \"{:.40}\"", Name, *Found->Text));
    Given.Number = INT64_MAX;
  }
  return Given;
}

} // namespace kreach
