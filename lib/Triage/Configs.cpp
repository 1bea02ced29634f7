#include "Configs.h"
#include "kreach/Kbuild/Reconfigure.h"
#include "kreach/Support/Regex.h"
#include <utility>

namespace kreach {

/// Kconfig's macros run shell commands, so those of a patch are never expanded.
static void refuseKconfigMacros(const TreeOverlay &Before,
                                const TreeOverlay &After) {
  static const Regex Macro(R"(\$|^\s*[\w-]+\s*[:+]?=)");
  for (const auto &[File, Text] : After) {
    if (File.find("Kconfig") == File.npos)
      continue;
    std::vector<std::string_view> Lines = splitLines(Text);
    for (unsigned Line : changedLines(Before.at(File), Text).Added)
      if (Macro.matches(Lines[Line - 1]))
        throw Failure("{}:{} adds a Kconfig macro, which could run a command",
                      File, Line);
  }
}

NeededOptions::NeededOptions(const Index &Kernel, const TreeOverlay &Before)
    : Kernel(Kernel), Before(Before),
      Config(DotConfig::read(Kernel.origin().Build.ConfigFile)) {}

void NeededOptions::add(const ConfigCondition &Needed) {
  if (Needed.Attainable)
    for (const std::string &Option : Needed.Options)
      add(Option);
}

void NeededOptions::add(const std::string &Option) {
  if (std::ranges::count(Options, Option))
    return;
  Options.push_back(Option);
  require(Option);
}

void NeededOptions::addForParsing(const ConfigCondition &Needed) {
  if (Needed.Attainable)
    for (const std::string &Option : Needed.Options)
      require(Option);
}

void NeededOptions::require(const std::string &Option) {
  if (Config.value(Option) == "n" && !std::ranges::count(Missing, Option))
    Missing.push_back(Option);
}

void NeededOptions::settle(const TreeOverlay &Overlay, OverlayParser &Parser) {
  if (std::exchange(Settled, Missing.size()) == Missing.size())
    return;
  try {
    refuseKconfigMacros(Before, Overlay);
    Reconfigured Result = reconfigure(Kernel.origin().Build, Missing, Overlay,
                                      Kernel.layout().Directory / "triage");
    Config = std::move(Result.Config);
    Parser.ConfigHeader = std::move(Result.Header);
  } catch (const Failure &Error) {
    Trouble = splitLines(Error.what())[0];
    Parser.ForcedOptions = Missing;
  }
}

std::vector<std::string>
NeededOptions::confirmed(std::vector<std::string> &Notes) const {
  auto Note = [&](const std::string &Text) {
    if (!std::ranges::count(Notes, Text))
      Notes.push_back(Text);
  };
  if (!Trouble.empty()) {
    Note("the options are not confirmed: " + Trouble);
    return Options;
  }
  std::vector<std::string> Kept, Refused;
  for (const std::string &Option : Options)
    if (Config.isOn(Option))
      Kept.push_back(Option);
    else if (Config.value(Option) == "n")
      Refused.push_back(Option);
  if (!Refused.empty())
    Note("olddefconfig would not turn on " + join(Refused, ", "));
  return Kept;
}

std::vector<unsigned>
linesUnderDistinctGuards(std::string_view Text,
                         const std::vector<unsigned> &Lines) {
  std::vector<unsigned> Guards, Chosen;
  Lexer Tokens(Text);
  while (Token Next = Tokens.next())
    if (std::string_view Name = Lexer(Next.Text, false).next().Text;
        Next.What == Token::Kind::Directive &&
        (Name.starts_with("if") || Name.starts_with("el") || Name == "endif"))
      Guards.push_back(Next.Line);
  auto Stretch = [&](unsigned Line) {
    return std::ranges::lower_bound(Guards, Line);
  };
  for (unsigned Line : Lines) {
    // What a changed #if governs starts on the line after it.
    Line += std::ranges::binary_search(Guards, Line);
    if (Chosen.empty() || Stretch(Chosen.back()) != Stretch(Line))
      Chosen.push_back(Line);
  }
  return Chosen;
}

} // namespace kreach
