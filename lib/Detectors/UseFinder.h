// The lines that use fields or variables: what each does, and under which
// locks.
#pragma once

#include "Detector.h"
#include <llvm/ADT/DenseMap.h>

namespace kreach::detectors {

/// Once it is made, any thread may use it.
class UseFinder {
public:
  UseFinder(const ProgramFlow &Flow, SymbolPool &Symbols);

  /// The name to file the use of a place under; 0 to leave it out.
  using Namer = llvm::function_ref<Symbol(NodeId Place)>;

  /// Appends the uses in \p Code, sorted by name and line. \p In is its
  /// function, or None for an initialiser.
  void addUses(const Body &Code, FunctionId In, Namer NameOf,
               std::vector<FieldUse> &To) const;
  FieldUse useAt(Symbol Name, FunctionId In, const Node &At,
                 UseKind Kind) const;
  /// What the kernel model says that \p At does to an object; null if nothing.
  const model::ObjectOperation *operationOf(const Node &At) const;

  /// The locks behind each FieldUse::Locks.
  llvm::DenseMap<Symbol, LockSet> LockSets;

private:
  void nameLockSets(SymbolPool &Symbols);
  void findOperations();
  llvm::SmallDenseMap<NodeId, Operation> operationsIn(const Body &Code) const;

  const ProgramFlow &Flow;
  std::map<LockSet, Symbol> LockNames;
  llvm::DenseMap<Symbol, const model::ObjectOperation *> ByCallee;
};

/// Sorts the uses from \p First on, and keeps one of those that say the same.
void tidyUses(std::vector<FieldUse> &All, size_t First);

} // namespace kreach::detectors
