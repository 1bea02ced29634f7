// What the makers of edges share: all that has been worked out about the
// program beforehand, and the one way to add an edge.
#pragma once

#include "CommandTables.h"
#include "Contexts.h"
#include "Modules.h"
#include "ObjectMakers.h"

namespace kreach {

constexpr uint16_t CallbackCost = 4, CompletionCost = 24, LoadCost = 60;

/// The context whose edges are being made.
struct Caller {
  ContextId Id;
  FunctionId Function;
  const Body &Code;
  const Bindings &Arguments;
  const Evaluation &Ran;
  /// By block: its nodes before this one do not run.
  std::vector<NodeId> Starts;

  GateSetId gatesAt(NodeId At) const {
    uint32_t In = Code.blockOf(At);
    return !Starts.empty() && At < Starts[In] ? None : Ran.Gates[In];
  }
  Bindings argumentsAt(const CallSite &Site) const;
  /// Empty if all have the same gates.
  std::vector<LineGates> lines() const;
};

class EdgeMaker {
public:
  EdgeMaker(RoutePool &Pool, const TableReader &Tables, Prerequisites &Needed);

  /// Adds the callee's own gates. The edges of one context must come together.
  void addEdge(RouteEdge Edge, Requirement Table = {});
  /// What must be put to use before an installed function can run.
  PrerequisiteId providerOf(InstallId Id) const;
  GateSetId gatesOf(PrerequisiteId Added) {
    return Added == None ? 0 : Pool.addGates(Needed.gateOf(Added));
  }
  /// Adds what the handler's table says about its arguments.
  ContextId handlerContext(const Install &Where, Bindings Arguments,
                           const HandlerUse &Use = {});

  RoutePool &Pool;
  const TableReader &Tables;
  Prerequisites &Needed;
  const Components Parts{Pool};
  Modules Loadable{Pool, Parts, Needed};
  ObjectMakers Makers{Pool, Tables, Parts, Needed};
  const TableSources Sources{Pool, Tables};
  const PublishedFiles Files{Pool, Tables, Sources};
  const Shortcuts Chosen{Pool, Tables, Sources};
  Handlers Served{Pool, Tables, Files, Chosen};
  const CommandTables Commands{Pool, Tables};
  CallPolicy Policy{Pool, Served};
  const InputRange Inputs{Pool};
  CallRelevance Facts{Pool, Tables};
  Evaluator Interpreter{Pool, Facts, Needed, [this](GlobalId Table) {
                          return Pool.Basis.GatesToOpen[Table] =
                                     Files.gatesToOpen(Table);
                        }};
  Contexts Known{Pool, Policy, Inputs, Parts, Interpreter};
  /// What each driver's interrupts run.
  std::map<ComponentId, std::set<InstallId>> Completions;

private:
  /// By function: see findLifeCycleCode.
  std::vector<Level> LifeCycle;
  /// By function: what it takes to get in, once that has been asked.
  std::vector<GateSetId> OwnGates;
  /// Hashes of the edges from the context LastFrom.
  llvm::DenseSet<uint64_t> EdgesMade;
  ContextId LastFrom = None;
};

/// Notes that an edge is a command which was found by its shape, if it is one.
inline void nameCommand(RouteEdge &Edge, EntryId Command) {
  Edge.Through = Command;
  Edge.set(RouteEdge::InferredEntry, Command != None);
}

} // namespace kreach
