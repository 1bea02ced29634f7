// The data flow of one side of a change. What the parsed files do not define is
// known from the summaries in the index.
#pragma once

#include "kreach/Flow/ProgramFlow.h"
#include "kreach/Indexer/Overlay.h"

namespace kreach {

/// Its functions have their own ids, but a Symbol means what it does in the
/// index.
struct FlowSide {
  /// \p Symbols are those of \p Side.
  FlowSide(const Index &Kernel, const ParsedSide &Side,
           const SymbolPool &Symbols);

  /// None if the side has no such function.
  FunctionId find(const CodeKey &Key) const;

  KernelModel Model;
  std::unique_ptr<Program> Linked;
  flow::KernelApi Api;
  flow::BudgetLog Budgets;
  flow::ProgramFlow Flow;
};

} // namespace kreach
