#include "OtherFiles.h"
#include "TextChange.h"
#include "kreach/Support/Regex.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

using FindingRule = TriageFinding::Rule;

/// The words of a makefile that can change what is compiled: flags other than
/// warnings and include paths.
NameSet compilerFlags(std::string_view Text) {
  NameSet Flags;
  for (llvm::StringRef Line : splitLines(Text)) {
    llvm::SmallVector<llvm::StringRef> Words;
    llvm::SplitString(Line.split('#').first, Words, " \t,()\\");
    for (llvm::StringRef Word : Words)
      if (Word.size() > 1 && Word[0] == '-' &&
          llvm::StringRef("DUfmO").contains(Word[1]))
        Flags.emplace(Word);
  }
  return Flags;
}

/// "OPTION: select OTHER" for each line that can set an option behind the
/// user's back, in the options that this config has on.
NameSet forcingLines(std::string_view Text, const DotConfig &Config) {
  NameSet Lines;
  std::string Option;
  for (llvm::StringRef Line : splitLines(Text)) {
    auto [Keyword, Rest] = llvm::getToken(Line);
    llvm::StringRef Value = llvm::getToken(Rest).first;
    if (Keyword == "config" || Keyword == "menuconfig")
      Option = Value;
    // Help text is indented further.
    bool Forces =
        !Line.starts_with("\t ") && Config.value(Option) != "n" &&
        (Keyword.starts_with("def_") ||
         (Keyword == "select" && !Config.isOn(Value)) ||
         (Keyword == "default" && !Value.empty() && llvm::isDigit(Value[0])));
    if (Forces)
      Lines.insert(Option + ": " + Keyword.str() + ' ' + Rest.trim().str());
  }
  return Lines;
}

TriageFinding judgeBuildFile(const FileVersions &File, const NameSet &Before,
                             const NameSet &After) {
  std::vector<std::string> Different;
  std::ranges::set_symmetric_difference(Before, After,
                                        std::back_inserter(Different));
  if (Different.empty())
    return TriageFinding::ofFile(
        FindingRule::NoCompiledChange, File.Path,
        "a build or Kconfig change that alters no compiled logic");
  return TriageFinding::ofFile(
      FindingRule::Build, File.Path,
      fmt::format("may change how code is compiled ({})", Different[0]), true);
}

} // namespace

std::optional<TriageFinding> judgeUnreadFile(const FileVersions &File) {
  // Tokens take some thirty times the memory of their text.
  constexpr size_t MaxTokens = 1'500'000;
  auto IsTooLong = [](const std::optional<std::string> &Text) {
    size_t Count = 0;
    if (Text && Text->size() > MaxTokens)
      for (Lexer Tokens(*Text, false); Count <= MaxTokens && Tokens.next();)
        ++Count;
    return Count > MaxTokens;
  };
  bool IsCode = matchesAny({"*.c", "*.h", "*.S", "*.rs"}, File.Path) ||
                matchesAny({"*.c", "*.h", "*.S", "*.rs"}, File.OldPath);
  if (File.Binary && File.Withheld && !IsCode)
    return TriageFinding::ofFile(FindingRule::NoCompiledChange, File.Path,
                                 "a binary file, which holds no code");
  const char *Why =
      File.Withheld && IsCode ? "not read, as it is a link or has the text of "
                                "a file that is no source file"
      : File.Withheld         ? "not C, but it may be compiled or generate code"
      : File.Binary ? "the diff calls it binary and does not show the change; "
                      "make it with `git diff --text`"
      : IsTooLong(File.Before) || IsTooLong(File.After) ? "too long to analyse"
                                                        : nullptr;
  if (!Why)
    return std::nullopt;
  return TriageFinding::ofFile(IsCode ? FindingRule::Code : FindingRule::Build,
                               File.Path, Why, true);
}

std::string whyNotKernelCode(const FileVersions &File, const Index &Kernel,
                             SourceConditions &After) {
  static const Regex LibcHeader(
      R"((?m)^\s*#\s*include\s*<(?:stdio|stdlib|unistd|sys/\w+)\.h>)");
  std::string Top = File.Path.substr(0, File.Path.find('/'));
  if (!File.OldPath.empty() ||
      matchesAny({"Makefile", "Kbuild", "Kconfig", "arch"}, Top))
    return "";
  auto Builds = [&](Symbol Unit) {
    return Kernel.graph().text(Unit).starts_with(Top + '/');
  };
  auto Enters = [&](const char *Makefile) {
    std::string Text = After.textOf(Makefile);
    llvm::SmallVector<llvm::StringRef> Words;
    llvm::SplitString(Text, Words);
    return llvm::is_contained(Words, Top + '/');
  };
  if (Top != "include" && std::ranges::none_of(Kernel.units(), Builds) &&
      !Enters("Kbuild") && !Enters("Makefile") &&
      After.textOf(Top + "/Kbuild").empty() &&
      After.textOf(Top + "/Makefile").find("obj-") == std::string::npos)
    return "a new file where no makefile of this kernel looks; the patch may "
           "be "
           "for another project";
  if (File.Path.ends_with(".c") && File.After &&
      LibcHeader.matches(*File.After) && !After.isListed(File.Path))
    return "a new program for user space";
  return "";
}

TriageFinding judgeOtherFile(const FileVersions &File,
                             const DotConfig &Config) {
  std::string Name = fs::path(File.Path).filename(),
              Before = File.Before.value_or(""),
              After = File.After.value_or("");
  if (Name.starts_with("Kconfig"))
    return judgeBuildFile(File, forcingLines(Before, Config),
                          forcingLines(After, Config));
  if (Name.starts_with("Makefile") || Name.starts_with("Kbuild"))
    return judgeBuildFile(File, compilerFlags(Before), compilerFlags(After));
  if (sameTokens(tokensOf(Before), tokensOf(After)))
    return TriageFinding::ofFile(
        FindingRule::Comment, File.Path,
        "only comments, layout or the file's name change");
  if (Name.ends_with(".S"))
    return TriageFinding::ofFile(FindingRule::Assembly, File.Path,
                                 "assembly, which kreach does not analyse",
                                 true);
  return TriageFinding::ofFile(FindingRule::Build, File.Path,
                               "not C, but it may be compiled or generate code",
                               true);
}

} // namespace kreach
