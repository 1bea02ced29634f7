// How unlikely a maintainer would find each call as a step of a path, and which
// callbacks belong to whoever installs them.
#pragma once

#include "Handlers.h"
#include "kreach/Support/Text.h"

namespace kreach {

class CallPolicy {
public:
  CallPolicy(RoutePool &Pool, Handlers &Tables);

  uint16_t costOf(const CallSite &Site, FunctionId Callee) const;
  bool isInit(FunctionId Id) const {
    return InitSections.contains(Pool.Calls[Id].Section);
  }

  /// It is put in a struct on the stack, for a callee to call.
  bool isCallback(InstallId Id) const { return Callbacks.contains(Id); }
  /// Its paths go through whoever queues it, not the loop that runs everyone's.
  bool isHandedOff(const CallSite &Site, InstallId Id) const {
    return HandedOff.contains(Id) && !Dedicated.contains(&Site);
  }

  /// Whether a call through this field is an operation on the caller's handle.
  bool isHandle(Symbol Field) const {
    return Handles.contains(Pool.Symbols.find(recordOf(Pool.text(Field))));
  }
  bool outlastsCaller(Symbol Field) const { return Lasting.contains(Field); }

  /// The install that must run before a table's other handlers can, or None.
  InstallId constructorOf(GlobalId Table) const {
    auto Found = Table == None ? Constructors.end() : Constructors.find(Table);
    return Found == Constructors.end() ? None : Found->second;
  }
  /// What the model says it takes to get into a function.
  GateSetId gatesInto(FunctionId Id) const { return Guarded.lookup(Id); }

private:
  void findCallbacks(Handlers &Tables, const std::vector<std::string> &Owned);

  RoutePool &Pool;
  /// By function and by field: the cost of going in.
  std::vector<uint16_t> EntryCosts;
  llvm::DenseMap<Symbol, uint16_t> SlotCosts;
  llvm::DenseSet<Symbol> InitSections, Handles, Lasting;
  llvm::DenseMap<GlobalId, InstallId> Constructors;
  llvm::DenseMap<FunctionId, GateSetId> Guarded;
  /// Calls that run a small share of what their field can hold.
  llvm::DenseSet<const CallSite *> Dedicated;
  llvm::DenseSet<InstallId> Callbacks, HandedOff;
};

} // namespace kreach
