// What the steps of the analysis share: the program, the model, and the gates
// and entries made so far, each kept once.
#pragma once

#include "RouteBasis.h"
#include "Routes.h"
#include "kreach/Flow/Budget.h"
#include "kreach/Flow/KernelApi.h"
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVector.h>

namespace kreach {

using GateList = llvm::SmallVector<GateId, 4>;

/// "FOO" of "FOO - FOO_BASE" or "_IOC_NR(FOO)"; the number if it has no name.
std::string constantName(const Node &Constant, const SymbolPool &Symbols);

inline model::Names syscallsWithPairs(const model::HandleMaker &Rule) {
  model::Names All = Rule.Syscalls;
  appendRows(All, Rule.SeenBy);
  return All;
}

class RoutePool {
public:
  RoutePool(Program &Linked, KernelModel &Model, const flow::KernelApi &Api,
            flow::BudgetLog &Budgets);

  std::string_view text(Symbol Id) const { return Symbols[Id]; }

  /// The functions that the names or globs of a rule match.
  std::vector<FunctionId> functions(const model::Rule &Rule,
                                    const model::Names &Names);
  /// Those of a rule's names that this build has, such as records and fields.
  std::vector<Symbol> symbols(const model::Rule &Rule,
                              const model::Names &Names);
  /// The value of a macro or enumerator that the model names and the code uses.
  std::optional<int64_t> constant(std::string_view Name);

  GateId addGate(std::string_view Kind, std::string_view Detail, Symbol File,
                 uint32_t Line, Needs Asks);
  GateId addGate(const Gate &Made);
  /// The gate of a sysctl that the code does not test where it takes effect; 0
  /// if the rule names none.
  GateSetId addSwitch(const model::Switched &Rule, Symbol File, uint32_t Line);
  void markRefusing(GateId Setting);
  /// Only if the gate \p Setting changes a setting in the file of \p Check.
  void markWaivable(GateId Check, GateId Setting);
  /// Goes on from the gates of an index, and keeps the Journal.
  void adoptGates(const Routes &Stored);
  GateSetId addGates(llvm::ArrayRef<GateId> Gates);
  GateSetId joinGates(GateSetId First, GateSetId Second);
  GateList gatesIn(GateSetId Set) const;
  Needs asksOf(GateSetId Set) const { return AsksBySet[Set]; }
  DoubtId addDoubt(std::string_view Reason);

  EntryId addEntry(std::string_view Kind, std::string_view Name,
                   std::string_view Detail, FunctionId Handler, Actor Who,
                   uint8_t Rank);
  /// The group of a rule's syscalls; 0 if there are none.
  uint8_t addSyscallGroup(const model::Rule &Rule, const model::Names &Names);
  SyscallGroupSet groupsOf(std::string_view Syscall) const;

  void pin(const Body &Code) {
    if (!Code.has(Definition::Variable))
      Basis.Pinned.insert(&Code - Linked.Bodies.data());
  }

  Program &Linked;
  KernelModel &Model;
  const flow::KernelApi &Api;
  flow::BudgetLog &Budgets;
  SymbolPool &Symbols;
  const Graph Calls;
  RouteDraft Out;
  RouteBasis Basis;
  /// Each gate that was added or marked, and each outcome that was asked for.
  std::optional<llvm::SetVector<std::pair<GateId, uint32_t>>> Journal;
  /// The fields that tell a handler which message it was called for.
  std::vector<Symbol> TypeFields;

private:
  std::optional<llvm::DenseMap<Symbol, int64_t>> Constants;
  /// These two go by hash.
  llvm::DenseMap<uint64_t, GateId> GateIds;
  llvm::DenseMap<uint64_t, GateSetId> SetIds;
  llvm::DenseMap<std::pair<GateSetId, GateSetId>, GateSetId> Joined;
  std::vector<Needs> AsksBySet;
  std::map<std::tuple<Symbol, Symbol, Symbol, FunctionId>, EntryId> EntryIds;
  std::vector<std::vector<std::string>> Groups;
};

} // namespace kreach
