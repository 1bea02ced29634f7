// Grows the contexts outwards from the entry points.
#include "RouteBuilder.h"
#include "DispatchEdges.h"
#include "EntryEdges.h"
#include "StoredSets.h"
#include "kreach/Flow/ValueRange.h"
#include <utility>

namespace kreach {
namespace {

class RouteBuilder {
public:
  RouteBuilder(EdgeMaker &Make, Entrances Entered)
      : Make(Make), Entered(std::move(Entered)) {
    for (auto [Id, Where] : llvm::enumerate(Calls.Installs))
      if (Where.Installer != None)
        InstallsBy[Where.Installer].push_back(Id);
  }

  void run() {
    for (ContextId Id = 0; Id < Out.Contexts.size(); ++Id)
      expand(Id);
  }

private:
  using As = AbstractValue::As;

  /// Loading a module loads those that it depends on first.
  void addLoads(const Caller &In, const CallSite &Site) {
    for (auto [Module, Own] :
         Make.Loadable.requestedBy(In.Code, In.Code[Site.At])) {
      GateSetId Gates = Pool.joinGates(In.gatesAt(Site.At), Own);
      Provisions.push_back({In.Id, Make.Loadable.loadingOf(Module), Gates});
      std::vector<ComponentId> Loaded = Parts.usedBy(Module);
      Loaded.push_back(Module);
      for (ComponentId One : Loaded)
        for (FunctionId Start : Entered.ModuleStarts.lookup(One))
          Make.addEdge({.From = In.Id,
                        .To = Make.Known.of(Start, {}),
                        .Line = Site.Line,
                        .Gates = Gates,
                        .Flags = RouteEdge::Loads | RouteEdge::Boundary,
                        .Cost = LoadCost,
                        .Owner = One,
                        .Kind = EdgeKind::Deferred});
    }
  }

  void addCallEdges(const Caller &In) {
    for (const CallSite &Site : Calls.sitesIn(In.Function)) {
      RouteEdge Edge{
          .From = In.Id, .Line = Site.Line, .Gates = In.gatesAt(Site.At)};
      if (Edge.Gates == None)
        continue;
      Edge.Kind = Site.Kind == CallKind::Direct     ? EdgeKind::Direct
                  : Site.Kind == CallKind::Indirect ? EdgeKind::Indirect
                                                    : EdgeKind::Deferred;
      if (Site.Kind == CallKind::Indirect) {
        Dispatches.addIndirect(In, Site, Edge);
        continue;
      }
      if (Site.Kind == CallKind::Direct) {
        addLoads(In, Site);
        Dispatches.addChosen(In, Site, Edge);
        nameCommand(Edge, Make.Commands.ofCase(Site));
      } else if (Policy.completes(Site.Through)) {
        Edge.Flags = RouteEdge::Completes;
      }
      for (const CallTarget &Target : Calls.targetsOf(Site)) {
        // A syscall starts its own paths.
        if (Entered.Syscalls.contains(Target.Callee))
          continue;
        Edge.To = Make.Known.of(Target.Callee, In.argumentsAt(Site));
        Edge.Installed = Target.Installed;
        Edge.Cost = Policy.costOf(Site, Target.Callee);
        Edge.Doubt = Policy.isInterrupt(Site.Through)
                         ? OnlyInstalled
                         : Policy.doubtOf(Site, Target.Callee);
        Edge.set(RouteEdge::OtherObject,
                 Policy.leavesObject(Site, Target.Callee));
        Edge.Owner = Target.Installed == None
                         ? Anyone
                         : Parts.ofInstall(Target.Installed);
        // Queuing a static work item is all the setup that it takes.
        bool IsInstalled = Target.Installed != None &&
                           Calls.Installs[Target.Installed].Installer != None;
        Make.addEdge(Edge,
                     {IsInstalled ? Make.providerOf(Target.Installed) : None});
      }
    }
  }

  void addNotifications(const Caller &In) {
    for (const Notification &One :
         std::ranges::equal_range(Pool.Linked.Notifications, In.Function, {},
                                  &Notification::Caller)) {
      if (In.gatesAt(One.At) == None)
        continue;
      // A driver listens only for its own devices, and so does whoever is on a
      // chain that belongs to one object.
      bool IsBroadcast =
          !Out.Components[Parts.ofInstall(One.Handler)].IsPhysical &&
          globalAddressed(In.Code, In.Code.argument(In.Code[One.At], 0)) !=
              None;
      // The handler gets its own block in the chain's place.
      Bindings Arguments = In.argumentsAt(*Calls.siteAt(In.Function, One.At));
      Arguments[0] = {};
      Make.addEdge(
          {.From = In.Id,
           .To = Make.Known.of(Calls.Installs[One.Handler].Target, Arguments),
           .Line = In.Code[One.At].Line,
           .Installed = One.Handler,
           .Gates = Pool.joinGates(In.gatesAt(One.At),
                                   Make.Served.usesOf(One.Handler, 0)[0].Gates),
           .Flags = IsBroadcast ? RouteEdge::Boundary : RouteEdge::PerObject,
           .Cost = 2 * CallbackCost,
           .Owner = Parts.ofInstall(One.Handler),
           .Kind = EdgeKind::Callback},
          {Make.providerOf(One.Handler)});
    }
  }

  /// Whoever starts a transfer causes the interrupt that ends it.
  void addCompletions(const Caller &In, ComponentId Driver) {
    for (InstallId Id : Make.Completions[Driver])
      Make.addEdge({.From = In.Id,
                    .To = Make.Known.of(Calls.Installs[Id].Target, {}),
                    .Line = In.Code.Line,
                    .Installed = Id,
                    .Flags = RouteEdge::Completes,
                    .Cost = CompletionCost,
                    .Owner = Driver,
                    .Kind = EdgeKind::Deferred},
                   {Make.providerOf(Id)});
  }

  void addObjects(const Caller &In) {
    Make.Needed.forEachProvided(In.Code, [&](NodeId At, PrerequisiteId Made) {
      if (GateSetId Gates = In.gatesAt(At); Gates != None)
        Provisions.push_back({In.Id, Made, Gates});
    });
    if (auto Runs = Entered.Running.find(In.Function);
        Runs != Entered.Running.end())
      Provisions.push_back({In.Id, Runs->second, 0});
  }

  void addInstalls(const Caller &In) {
    for (const Install &Where : Calls.installsOf(In.Function)) {
      InstallId Id = Calls.Installs.indexOf(Where);
      if (Policy.constructorOf(Where.Holder) == Id)
        Provisions.push_back({In.Id, Make.Needed.ofInstall(Id), 0});
      if (Policy.startsTransfer(Where.Slot))
        addCompletions(In, Parts.ofInstall(Id));
    }
    for (InstallId Id : InstallsBy.lookup(In.Function)) {
      const Install &Where = Calls.Installs[Id];
      GateSetId Gates = In.gatesAt(Where.At);
      if (Gates == None)
        continue;
      Provisions.push_back(
          {In.Id, Make.providerOf(Id), Gates, Where.Holder != None});
      if (Policy.isCallback(Id))
        Make.addEdge({.From = In.Id,
                      .To = Make.Known.of(Where.Target, {}),
                      .Line = Where.Line,
                      .Installed = Id,
                      .Gates = Gates,
                      .Cost = CallbackCost,
                      .Kind = EdgeKind::Callback});
    }
  }

  /// A function that is only ever named as a number, as generated code names
  /// its helpers, runs later on behalf of whoever names it.
  void addMentions(const Caller &In) {
    for (const Node &N : In.Code.Nodes)
      if (N.is(NodeKind::Function) && N.A != None &&
          !Calls[N.A].Callers.Count && !Calls[N.A].Installs.Count &&
          !Entered.Syscalls.contains(N.A) &&
          In.gatesAt(In.Code.idOf(N)) != None)
        Make.addEdge({.From = In.Id,
                      .To = Make.Known.of(N.A, {}),
                      .Line = N.Line,
                      .Gates = In.gatesAt(In.Code.idOf(N)),
                      .Cost = 10 * CallbackCost,
                      .Kind = EdgeKind::Deferred});
  }

  /// Comparing a pointer with a table's address does not put the table to use,
  /// and nor does taking it away.
  void addTableUses(const Caller &In) {
    llvm::SmallDenseMap<NodeId, const Node *> Users;
    for (const Node &N : llvm::reverse(In.Code.Nodes)) {
      NodeId At = In.Code.idOf(N);
      if (N.isComparison() || N.is(NodeKind::Assign))
        for (NodeId Operand : {N.A, N.B})
          if (const Node &Part = In.Code[Operand];
              Part.is(NodeKind::AddressOf) || Part.is(NodeKind::Global))
            Users[Part.is(NodeKind::Global) ? Operand : Part.A] = &N;
      if (N.is(NodeKind::Call) && N.Name && Policy.removes(N.Name))
        for (NodeId Argument : In.Code.arguments(N))
          Users[In.Code[Argument].is(NodeKind::AddressOf) ? In.Code[Argument].A
                                                          : Argument] = &N;
      if (!N.is(NodeKind::Global) || (!N.Type && N.Form != Shape::Array) ||
          N.has(Node::Initial))
        continue;
      const Node *User = Users.lookup(At);
      if (GateSetId Gates = In.gatesAt(At);
          Gates != None && (!User || User->is(NodeKind::Assign)))
        Provisions.push_back(
            {In.Id, N.A, Gates,
             User && Policy.outlastsCaller(In.Code[User->A].Name)});
    }
  }

  /// Each command that a function tests gets a context of its own there, so
  /// the callees of the context that stays open need not consider it again.
  void ruleOutCommands(const Body &Code, Evaluation &Ran) {
    std::optional<int64_t> Wider;
    for (AbstractValue &Value : Ran.Values) {
      if (!Value.is(As::Command) || Ran.Commands.empty())
        continue;
      if (!Wider) {
        std::set<int64_t> All = TriedCommands[Value.Number];
        for (NodeId At : Ran.Commands)
          All.insert(Code[At].value());
        Wider = llvm::find(TriedCommands, All) - TriedCommands.begin();
        if (size_t(*Wider) == TriedCommands.size())
          TriedCommands.push_back(std::move(All));
      }
      Value.Number = *Wider;
    }
  }

  void addCommandEdges(const Caller &In, Bindings Arguments) {
    auto *Open = llvm::find_if(Arguments, [](const AbstractValue &One) {
      return One.is(As::Command);
    });
    if (Open == Arguments.end())
      return;
    const model::Command &Source = Pool.Model.Commands[Open->Id];
    const std::set<int64_t> &Tried = TriedCommands[Open->Number];
    for (NodeId At : In.Ran.Commands) {
      if (Tried.contains(In.Code[At].value()))
        continue;
      std::string Name = constantName(In.Code[At], Pool.Symbols);
      *Open = {As::Chosen, 0, In.Code[At].value()};
      EntryId Through =
          Source.Syscall.empty()
              ? Pool.addEntry(Source.Kind, Name, "", In.Function, Actor::Local,
                              CommandRank + Source.IsSubcommand)
              : Pool.addEntry(Source.Kind, Source.Syscall, Name, In.Function,
                              Actor::Local, 1);
      auto Id = uint32_t(Out.Edges.size());
      Make.addEdge({.From = In.Id,
                    .To = Make.Known.of(In.Function, Arguments),
                    .Through = Through,
                    .Cost = 1,
                    .Kind = EdgeKind::Command});
      if (Id < Out.Edges.size() && !Source.SeenBy.empty())
        Out.ArgumentTests.push_back(
            {.Value = uint32_t(In.Code[At].value()),
             .Edge = Id,
             .Position = uint32_t(Source.Argument),
             .Syscall = Pool.Symbols.intern(Source.SeenBy),
             .Name = Pool.Symbols.intern(Name)});
    }
  }

  /// By block, its first node that can run after one of \p Reads.
  static std::vector<NodeId> startsAfter(const Body &Code,
                                         const std::vector<NodeId> &Reads) {
    std::vector<NodeId> Starts(Reads.empty() ? 0 : Code.Blocks.size(), None);
    for (std::vector<std::pair<uint32_t, NodeId>> Rest; NodeId Read : Reads)
      for (Rest = {{Code.blockOf(Read), Read + 1}}; !Rest.empty();) {
        auto [In, First] = Rest.back();
        Rest.pop_back();
        if (std::exchange(Starts[In], std::min(Starts[In], First)) == None)
          for (const Successor &Next : Code.successors(Code.Blocks[In]))
            Rest.emplace_back(Next.Block, 0);
      }
    return Starts;
  }

  void expand(ContextId Id) {
    auto [Arguments, After] = Make.Known.takePending();
    FunctionId Function = Out.Contexts[Id].Function;
    const Body &Code = Pool.Linked.Bodies[Function];
    Pool.Basis.noteRun(Calls, Function, Id, Arguments);
    if (!After.empty())
      Pool.pin(Code);
    Evaluation Ran = Make.Interpreter.evaluate(Function, Arguments);
    ruleOutCommands(Code, Ran);
    Caller In{Id, Function, Code, Arguments, Ran, startsAfter(Code, After)};
    auto First = uint32_t(Out.Edges.size()),
         FirstProvision = uint32_t(Provisions.size());
    addCallEdges(In);
    Dispatches.addIterations(In);
    addNotifications(In);
    addInstalls(In);
    addMentions(In);
    addTableUses(In);
    addObjects(In);
    Make.Makers.addProvisions(Id, Ran.Passed[flow::Zero]);
    addCommandEdges(In, Arguments);
    Out.Contexts[Id].Edges = {First, uint32_t(Out.Edges.size()) - First};
    Out.Contexts[Id].Provisions = {FirstProvision, uint32_t(Provisions.size()) -
                                                       FirstProvision};
    Out.Contexts[Id].Lines = appendRows(Out.Lines, In.lines());
  }

  EdgeMaker &Make;
  Entrances Entered;
  RoutePool &Pool = Make.Pool;
  const Graph &Calls = Pool.Calls;
  RouteDraft &Out = Pool.Out;
  const Components &Parts = Make.Parts;
  CallPolicy &Policy = Make.Policy;
  std::vector<Provision> &Provisions = Out.Provisions;
  DispatchEdges Dispatches{Make};
  std::vector<std::set<int64_t>> TriedCommands = {{}};
  llvm::DenseMap<FunctionId, std::vector<InstallId>> InstallsBy;
  DoubtId OnlyInstalled =
      Pool.addDoubt("this line only installs it; an interrupt runs it");
};

} // namespace

void buildRoutes(RoutePool &Pool, const TableReader &Tables,
                 Prerequisites &Needed, std::vector<FunctionRoot> Roots,
                 TableWriter &Basis) {
  EdgeMaker Make(Pool, Tables, Needed);
  RouteBuilder(Make, addEntryEdges(Make, std::move(Roots))).run();
  Make.Facts.save(Basis);
  Make.Interpreter.saveOutcomes(Basis);
  Needed.save(Basis);
  Pool.Basis.listFor(SetSaver{Basis});
}

} // namespace kreach
