// Whose code each function and table is. A component is a module. In the kernel
// image it is a directory, or a single file if nothing calls that by name.
#pragma once

#include "RoutePool.h"

namespace kreach {

class Components {
public:
  /// Fills in Pool.Out's Components and Uses.
  explicit Components(RoutePool &Pool);

  /// Anyone for a header's inline.
  ComponentId ofFunction(FunctionId Id) const { return Functions[Id]; }
  ComponentId ofGlobal(GlobalId Id) const { return Globals[Id]; }
  /// That of the code or table that installs the function.
  ComponentId ofInstall(InstallId Id) const;
  bool isModule(ComponentId Id) const { return Modules.contains(Id); }
  /// The components whose functions and data it names.
  const std::vector<ComponentId> &usedBy(ComponentId Id) const {
    return Used[Id];
  }

private:
  using UnitSet = llvm::DenseSet<Symbol>;

  /// By unit, the other units whose names it uses.
  llvm::DenseMap<Symbol, UnitSet> findReferences() const;
  void assign(const llvm::DenseMap<Symbol, UnitSet> &References);
  void classify();
  void markPhysical();
  void relate();

  RoutePool &Pool;
  llvm::DenseMap<Symbol, ComponentId> OfUnit;
  llvm::DenseSet<ComponentId> Modules;
  std::vector<ComponentId> Functions, Globals;
  std::vector<std::vector<ComponentId>> Used, Users;
};

} // namespace kreach
