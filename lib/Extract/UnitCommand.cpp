#include "UnitCommand.h"
#include "AcceptedFlags.h"
#include <fmt/core.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringRef.h>

namespace kreach {

std::vector<std::string> parserArguments(const ParseRequest &Request) {
  std::vector<std::string> Arguments = withoutRefusedFlags(Request.Arguments);
  std::string Resources = KREACH_CLANG_RESOURCES;
  // A compiler's own headers, such as arm_neon.h, suit that compiler alone.
  for (size_t I = 1; I < Arguments.size(); ++I)
    if (llvm::StringRef Path = Arguments[I];
        Arguments[I - 1] == "-isystem" && Path.ends_with("/include") &&
        (Path.contains("/lib/gcc") || Path.contains("/lib/clang/")))
      Arguments[I] = Resources + "/include";
  Arguments.insert(Arguments.begin() + 1,
                   {"-fsyntax-only", "-w", "-ferror-limit=0",
                    "-fno-spell-checking", "-fno-caret-diagnostics",
                    "-resource-dir=" + Resources,
                    // Clang 22's; it only picks one of kmalloc's caches.
                    "-D__builtin_infer_alloc_token(...)=0"});
  // __FILE__ must not say where the tree is.
  for (const fs::path &Root : {Request.SourceRoot, Request.ObjectRoot})
    Arguments.insert(Arguments.begin() + 1,
                     fmt::format("-fmacro-prefix-map={}/=", Root.string()));
  return Arguments;
}

std::optional<UnitCommand> UnitCommand::split(const ParseRequest &Request) {
  std::vector<std::string> Words = parserArguments(Request);
  UnitCommand Split{.File = Words.back()};
  Words.pop_back();
  // Only if nothing is searched after them can directories be added later.
  bool EndsWithOwn = llvm::is_contained(Words, "-nostdinc");
  for (llvm::StringRef Word : Words) {
    if (Word.starts_with("-imacros") || Word.find_first_of("\n\r") != Word.npos)
      return std::nullopt;
    EndsWithOwn &= !Word.starts_with("-i") || Word.starts_with("-include");
  }

  std::string Includes;
  for (size_t I = 0; I < Words.size(); ++I) {
    llvm::StringRef Value = Words[I];
    auto Is = [&](llvm::StringRef Flag) {
      if (!Value.consume_front(Flag))
        return false;
      if (Value.empty() && I + 1 < Words.size())
        Value = Words[++I];
      return true;
    };
    if (Is("-D")) {
      auto [Name, Text] = Value.split('=');
      if (Text.rtrim().ends_with("\\"))
        return std::nullopt;
      Split.Prologue += fmt::format("#define {} {}\n", Name.str(),
                                    Value.contains('=') ? Text.str() : "1");
    } else if (Is("-U")) {
      Split.Prologue += fmt::format("#undef {}\n", Value.str());
    } else if (Is("-include")) {
      Includes += fmt::format("#include \"{}\"\n", Value.str());
    } else if (EndsWithOwn && !Includes.empty() && Is("-I")) {
      // Kbuild's own directories come before its -include flags.
      Split.Directories.push_back(Value.str());
    } else {
      Split.Common.push_back(Words[I]);
    }
  }
  Split.Prologue += Includes;
  return llvm::StringRef(Split.File).ends_with(".c") ? std::optional(Split)
                                                     : std::nullopt;
}

} // namespace kreach
