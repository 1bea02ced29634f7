// Objects that a process must first make by a syscall of its own: a user
// namespace, or a socket of some family.
#pragma once

#include "Components.h"
#include "Prerequisites.h"

namespace kreach {

class ObjectMakers {
public:
  ObjectMakers(RoutePool &Pool, const TableReader &Tables,
               const Components &Parts, Prerequisites &Needed);

  /// That the caller has made an object which this handler serves.
  GateSetId gatesToUse(const Install &Where) const {
    return Where.Holder == None ? 0 : Users.lookup(Where.Holder);
  }
  /// \p IfDone are the gates that the context has passed when it succeeds.
  void addProvisions(ContextId In, GateSetId IfDone);
  /// If the pool's last edge leads to a maker, notes which syscalls take it.
  void describeLastEdge();

private:
  struct Maker {
    PrerequisiteId Makes = None;
    GateSetId Gates = 0;
    uint8_t SyscallGroup = 0;
    std::vector<ArgumentTest> Tests;
  };

  void addUserNamespaces();
  void addHandles(const model::HandleMaker &Rule, const TableReader &Tables,
                  Prerequisites &Needed);
  std::vector<ArgumentTest> testsOf(const model::Names &Syscalls,
                                    ArgumentTest Shared);

  RoutePool &Pool;
  const Components &Parts;
  llvm::DenseMap<FunctionId, Maker> ByFunction;
  llvm::DenseMap<InstallId, Maker> ByInstall;
  llvm::DenseMap<GlobalId, GateSetId> Users;
};

} // namespace kreach
