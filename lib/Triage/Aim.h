// What a path must do so that the changed lines of a function run.
#pragma once

#include "Sides.h"

namespace kreach {

/// The names of a stack's functions, the innermost first.
using CallTrace = std::vector<std::string>;

/// The stacks that commit messages quote.
std::vector<CallTrace> tracesIn(std::span<const std::string> Messages);

struct LineAim {
  /// A line of the indexed text with the guards of a changed one; 0 if none.
  unsigned Line = 0;
  /// "binder_type is INGRESS or EGRESS"; empty if no field selects the line.
  std::string Condition;
  /// The functions that give the field such a value, the easiest first.
  std::vector<CodeKey> Setters;
  /// Its callers in a quoted stack, the outermost first.
  std::vector<FunctionId> Traced;
};

/// \p Sides is empty if the change was placed by name.
LineAim aimAt(const CodeKey &Changed, const ParsedChange &Parsed,
              const AnalysedChange &Sides, std::span<const CallTrace> Traces);

} // namespace kreach
