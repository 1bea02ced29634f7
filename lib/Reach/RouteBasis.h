// What the routes took from the bodies besides their outlines (Link/Outline.h).
// An update checks an edit against it.
#pragma once

#include "AbstractValue.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>

namespace kreach {

struct RouteBasis {
  /// One run of the evaluator through a function of a C file.
  struct Run {
    FunctionId Function;
    /// None if it was for the function's outcome.
    ContextId Context;
    Range Arguments;
  };
  struct Argument {
    int64_t Number;
    uint32_t Id, How;
  };

  /// The names that are looked for in any node.
  llvm::DenseSet<Symbol> Watched;
  /// The functions that were read in some further way, so that any edit counts.
  llvm::DenseSet<FunctionId> Pinned;
  std::vector<Run> Runs;
  std::vector<Argument> Arguments;
  /// See PublishedFiles::gatesToOpen.
  llvm::DenseMap<GlobalId, GateSetId> GatesToOpen;

  void noteRun(const Graph &Calls, FunctionId Id, ContextId Context,
               const Bindings &Given) {
    if (Calls[Id].has(Definition::Shared))
      return;
    Runs.push_back(
        {Id, Context, {uint32_t(Arguments.size()), uint32_t(Given.size())}});
    for (const AbstractValue &One : Given)
      Arguments.push_back({One.Number, One.Id, uint32_t(One.How)});
  }
  Bindings argumentsOf(const Run &One) const {
    Bindings Given;
    for (const Argument &Each : Table(Arguments)[One.Arguments])
      Given.push_back({AbstractValue::As(Each.How), Each.Id, Each.Number});
    return Given;
  }

  template <typename Archive> void listFor(const Archive &Each) {
    Each("basis.watched", Watched);
    Each("basis.pinned", Pinned);
    Each("basis.runs", Runs);
    Each("basis.arguments", Arguments);
    Each("basis.opened", GatesToOpen);
  }
};

} // namespace kreach
