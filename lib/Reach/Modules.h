// Who can load each module: hardware that it drives, a path that asks for one
// of its names, a module that depends on it, or else root.
#pragma once

#include "Components.h"
#include "Prerequisites.h"

namespace kreach {

class Modules {
public:
  Modules(RoutePool &Pool, const Components &Parts, Prerequisites &Needed);

  /// That the component is loaded; None if it is built in.
  PrerequisiteId loadingOf(ComponentId Id) const { return Loading[Id]; }
  /// The modules that a call asks for, if it is a request for any.
  std::vector<ComponentId> requestedBy(const Body &Code, const Node &Call);

private:
  struct Name {
    std::string Text;
    ComponentId Of;
    bool IsAlias;
  };

  void readGlobals(const model::Modules &Rule, const Components &Parts,
                   Prerequisites &Needed);
  std::vector<ComponentId> matching(std::string_view Format) const;

  RoutePool &Pool;
  std::vector<PrerequisiteId> Loading;
  std::vector<Name> Names;
  /// By function, the argument that holds the name's format.
  llvm::DenseMap<Symbol, model::Position> Loaders;
  llvm::DenseMap<Symbol, std::vector<ComponentId>> ByFormat;
};

} // namespace kreach
