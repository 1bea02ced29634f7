// The man page and the shells' completion, made from the commands' definitions.
#pragma once

#include <string>
#include <vector>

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
  std::vector<OptionHelp> Options;
  std::vector<CommandHelp> Commands;
};

/// Every command that is registered.
CommandHelp describeProgram();

} // namespace kreach
