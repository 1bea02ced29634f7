// The lines that use fields or variables: what each does, and under which
// locks.
#pragma once

#include "Detector.h"
#include <llvm/Support/GlobPattern.h>

namespace kreach::detectors {

class UseFinder {
public:
  UseFinder(const ProgramFlow &Flow, SymbolPool &Symbols);

  /// The name to file the use of a place under; 0 to leave it out.
  using Namer = llvm::function_ref<Symbol(NodeId Place)>;

  /// Appends the uses in \p Code, sorted by name and line. \p In is its
  /// function, or None for an initialiser.
  void addUses(const Body &Code, FunctionId In, Namer NameOf,
               std::vector<FieldUse> &To);
  FieldUse useAt(Symbol Name, FunctionId In, const Node &At, UseKind Kind);
  /// What the kernel model says that \p At does to an object; null if nothing.
  const model::ObjectOperation *operationOf(const Node &At);

  /// The name in the index of each set of locks that has been met.
  std::map<LockSet, Symbol> LockNames;

private:
  llvm::SmallDenseMap<NodeId, Operation> operationsIn(const Body &Code);

  const ProgramFlow &Flow;
  SymbolPool &Symbols;
  std::vector<std::pair<llvm::GlobPattern, const model::ObjectOperation *>>
      Patterns;
  llvm::DenseMap<Symbol, const model::ObjectOperation *> ByCallee;
};

/// Sorts the uses from \p First on, and keeps one of those that say the same.
void tidyUses(std::vector<FieldUse> &All, size_t First);

} // namespace kreach::detectors
