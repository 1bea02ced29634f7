#pragma once

#include "Command.h"
#include "kreach/Index/Index.h"

namespace kreach {

/// The options of a command that answers about one function.
struct FunctionArguments {
  std::string Function;
  bool AsJson = false;

  void declare(Command &On) {
    On.option("FUNCTION", Function, "NAME, FILE:NAME or FILE:LINE").required();
    On.flag("--json", AsJson, "Print JSON");
  }
};

/// The index that -C and --index name, brought up to date. Warns of all that it
/// leaves out.
std::unique_ptr<Index> openIndex(const GlobalOptions &Global);

/// The same, for a command that warns only of what could change its answer.
std::unique_ptr<Index> openIndexQuietly(const GlobalOptions &Global);
void warnOf(const std::vector<std::string> &Caveats);
/// For a command that shows the function's signals.
void warnOfBudgets(const Index &Kernel, FunctionId Id);

} // namespace kreach
