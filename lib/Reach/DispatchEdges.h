// The edges of calls through pointers, each with what speaks against it.
#pragma once

#include "EdgeMaker.h"

namespace kreach {

class DispatchEdges {
public:
  explicit DispatchEdges(EdgeMaker &Make);

  /// \p Edge has what all the site's edges share.
  void addIndirect(const Caller &In, const CallSite &Site, RouteEdge Edge);
  /// To the handlers that a direct call chooses: see Shortcuts.
  void addChosen(const Caller &In, const CallSite &Site, const RouteEdge &Edge);
  /// To a file's own operations, if the context is that file's generic reader.
  void addIterations(const Caller &In);

private:
  bool fits(const AbstractValue &Callee, const CallTarget &Target) const;
  bool isOtherCallers(const Caller &In, const CallSite &Site,
                      InstallId Id) const;
  void describe(const Caller &In, const CallSite &Site,
                const CallTarget &Target, RouteEdge &Edge) const;
  GateSetId openGates(const Install &Where);
  ContextId readerContext(InstallId Id);
  void addShortcut(RouteEdge Edge, Symbol Through, InstallId Id);
  void addHandlerEdges(const CallSite &Site, const CallTarget &Target,
                       RouteEdge Edge, const Bindings &Arguments);

  EdgeMaker &Make;
  RoutePool &Pool = Make.Pool;
  const Graph &Calls = Pool.Calls;
  llvm::DenseMap<GlobalId, FunctionId> Openers;
  /// The types of table that each component has.
  llvm::DenseSet<std::pair<uint32_t, Symbol>> Implemented;
  llvm::DenseMap<InstallId, ContextId> ReaderContexts;
  llvm::DenseMap<ContextId, InstallId> ReaderOf;
  DoubtId OtherKind = Pool.addDoubt(
              "it serves another kind of object than the one in hand"),
          OtherCaller = Pool.addDoubt("it is the callback of another caller"),
          OtherRow = Pool.addDoubt("its row in the table rules out this call");
};

} // namespace kreach
