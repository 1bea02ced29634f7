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
  /// What the model, or a lost pointer, says against the call.
  DoubtId doubtOf(const CallSite &Site, FunctionId Callee) const;
  /// Whether any owner's code may go on into any other's through this field.
  bool isBoundary(Symbol Slot) const { return Boundaries.contains(Slot); }
  bool carriesData(Symbol Slot) const { return DataSlots.contains(Slot); }
  /// Whether a device's interrupt runs what is in this field.
  bool completes(Symbol Slot) const { return Completing.contains(Slot); }
  bool onlyAsks(Symbol Slot) const { return Questions.contains(Slot); }
  bool startsTransfer(Symbol Slot) const { return Starters.contains(Slot); }
  bool wakes(Symbol Slot) const { return Waking.contains(Slot); }
  /// Whether an interrupt starts what is in this field, and no call does.
  bool isInterrupt(Symbol Slot) const { return Interrupts.contains(Slot); }
  bool leavesObject(const CallSite &Site, FunctionId Callee) const {
    return OtherObjectFunctions.contains(Callee) ||
           OtherObjectSlots.contains(Site.Through);
  }
  /// Whether a function of this name takes a table out of use.
  bool removes(Symbol Callee);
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
    return Handles.contains(recordWith(Field));
  }
  /// 0 if the slot is no field.
  Symbol recordWith(Symbol Slot) const {
    std::string_view Name = Pool.text(Slot);
    return llvm::is_contained(Name, '.') ? Pool.Symbols.find(recordOf(Name))
                                         : 0;
  }
  bool isPerObject(Symbol Field) const { return PerObject.contains(Field); }
  bool outlastsCaller(Symbol Field) const { return Lasting.contains(Field); }

  /// The install that must run before a table's other handlers can, or None.
  InstallId constructorOf(GlobalId Table) const {
    auto Found = Table == None ? Constructors.end() : Constructors.find(Table);
    return Found == Constructors.end() ? None : Found->second;
  }
  /// What the model says it takes to get into a function.
  GateSetId gatesInto(FunctionId Id) const { return Guarded.lookup(Id); }

private:
  bool staysOnStack(FunctionId Callee, uint32_t Position, unsigned Depth) const;
  bool isPassedForStack(const Install &Where) const;
  void findCallbacks(Handlers &Tables, const std::vector<std::string> &Owned);

  RoutePool &Pool;
  /// By function and by field: the cost of going in.
  std::vector<uint16_t> EntryCosts;
  llvm::DenseMap<Symbol, uint16_t> SlotCosts;
  llvm::DenseSet<Symbol> InitSections, PerObject, Handles, Lasting, Boundaries,
      DataSlots, Questions, Starters, Waking, Completing, Interrupts,
      OtherObjectSlots;
  llvm::DenseSet<FunctionId> OtherObjectFunctions;
  llvm::DenseMap<Symbol, bool> Removers;
  llvm::DenseMap<Symbol, DoubtId> SlotDoubts;
  std::vector<DoubtId> EntryDoubts;
  DoubtId Lost, NotQueued;
  llvm::DenseMap<GlobalId, InstallId> Constructors;
  llvm::DenseMap<FunctionId, GateSetId> Guarded;
  /// Calls that run a small share of what their field can hold.
  llvm::DenseSet<const CallSite *> Dedicated;
  llvm::DenseSet<InstallId> Callbacks, HandedOff;
};

} // namespace kreach
