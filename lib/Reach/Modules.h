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
  struct Request {
    ComponentId Module;
    /// Those of the request itself.
    GateSetId Gates;
  };
  /// The modules that a call asks for, if it is a request for any.
  std::vector<Request> requestedBy(const Body &Code, const Node &Call);

private:
  struct Name {
    /// As modprobe reads it, and as it is written.
    std::string Text, Spelling;
    ComponentId Of;
    bool IsAlias;
  };
  /// A module, and the aliases that it is asked for by; 0 for its own name.
  using Match = std::pair<ComponentId, Symbol>;

  void readGlobals(const model::Modules &Rule);
  std::vector<Match> matching(std::string_view Format) const;

  RoutePool &Pool;
  const Components &Parts;
  const Prerequisites &Needed;
  std::vector<PrerequisiteId> Loading;
  std::vector<Name> Names;
  llvm::DenseMap<Symbol, const model::ModuleLoader *> Loaders;
  std::map<std::string, std::vector<Match>> ByFormat;
};

} // namespace kreach
