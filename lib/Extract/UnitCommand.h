// A compile command, split into what the units of a ParseBatch have in common
// and what each brings along.
#pragma once

#include "kreach/Facts/ParseRequest.h"

namespace kreach {

/// The request's arguments, with the flags that every parse gets.
std::vector<std::string> parserArguments(const ParseRequest &Request);

struct UnitCommand {
  /// Empty if the command is of a kind that a ParseBatch cannot follow.
  static std::optional<UnitCommand> split(const ParseRequest &Request);

  std::vector<std::string> Common;
  /// The -D, -U and -include flags, as directives.
  std::string Prologue;
  /// The end of the search path, which kbuild sets for each directory.
  std::vector<std::string> Directories;
  std::string File;
};

} // namespace kreach
