// --help, the man page and the shells' completion, made from the commands'
// definitions.
#pragma once

#include "kreach/Support/Styled.h"

namespace kreach {

struct OptionHelp {
  /// "-j" and "--jobs"; empty for a positional argument.
  std::vector<std::string> Names;
  /// "FILE"; empty for a flag.
  std::string Value;
  std::string Help, Default;
  std::vector<std::string> Choices;
  bool Required = false, Repeats = false;
};

struct CommandHelp {
  /// "fetch", and "kreach history fetch".
  std::string Name, Path;
  std::string Summary, Example;
  /// The heading that it is listed under.
  std::string Job;
  std::vector<OptionHelp> Options;
  std::vector<CommandHelp> Commands;
};

/// Every command that is registered.
CommandHelp describeProgram();

/// A \p Width of 0 is no limit.
Styled helpText(const CommandHelp &Of, size_t Width);

} // namespace kreach
