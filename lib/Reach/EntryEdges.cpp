#include "EntryEdges.h"
#include "InputReads.h"

namespace kreach {
namespace {

constexpr uint16_t ReadCost = 12;

struct EntryMaker {
  EdgeMaker &Make;
  RoutePool &Pool = Make.Pool;
  const Graph &Calls = Pool.Calls;
  Entrances Found = Entrances();

  void addHandler(const HandlerRoot &Root) {
    RouteEdge Edge{.To =
                       Make.handlerContext(Calls.Installs[Root.Installed], {}),
                   .Line = Root.Syscall,
                   .Installed = Root.Installed,
                   .Gates = Root.Use.Gates,
                   .Through = Root.Use.Through,
                   .Flags = Root.Use.Flags & RouteEdge::SparesKernel,
                   .Cost = Root.Cost,
                   .Owner = Make.Parts.ofInstall(Root.Installed),
                   .Kind = EdgeKind::Entry,
                   .Who = Root.Who};
    Edge.set(RouteEdge::Completes,
             Make.Completions[Edge.Owner].contains(Root.Installed));
    Make.addEdge(Edge, {Make.providerOf(Root.Installed)});
  }

  void addRoot(FunctionRoot &Root) {
    RouteEdge &Edge = Root.Edge;
    ComponentId In = Make.Parts.ofFunction(Root.Function);
    if (Root.IsSyscall)
      Found.Syscalls.insert(Root.Function);
    Edge.To = Make.Known.of(Root.Function, {});
    if (Edge.Who != Actor::Local && Edge.Who != Actor::Kernel)
      Edge.Owner = In;
    Edge.Gates =
        Pool.joinGates(Edge.Gates, Make.gatesOf(Make.Loadable.loadingOf(In)));
    Edge.set(RouteEdge::Starts, Root.StartsModule);
    Make.addEdge(Edge);
    if (!Root.StartsModule || !Make.Parts.isModule(In))
      return;
    Found.ModuleStarts[In].push_back(Root.Function);
    for (const model::Modules &Rule : Pool.Model.Modules)
      if (!Rule.Syscall.empty())
        Make.addEdge({.To = Edge.To,
                      .Line = Pool.Symbols.intern(Rule.Syscall),
                      .Gates = Pool.addGates(Pool.addGate(
                          "capability", Rule.Gate, Calls[Root.Function].File,
                          Calls[Root.Function].Line, {Level::Root})),
                      .Through = Pool.addEntry(
                          "module", Pool.text(Calls[Root.Function].Module), "",
                          Root.Function, Actor::Local, 1),
                      .Flags = RouteEdge::Loads,
                      .Cost = LoadCost,
                      .Owner = In,
                      .Kind = EdgeKind::Entry});
  }

  /// Root can always make a device work. For other users, see
  /// RouteBuilder::addCompletions.
  void addInterrupt(InstallId Id) {
    const Install &Where = Calls.Installs[Id];
    GateSetId Gates = Pool.addGates(Pool.addGate(
        "hardware",
        "the device must raise its interrupt, which root can bring about",
        Where.File, Where.Line, {Level::Root}));
    for (Actor Who : {Actor::Kernel, Actor::Local})
      Make.addEdge(
          {.To = Make.Known.of(Where.Target, {}),
           .Installed = Id,
           .Gates = Who == Actor::Local ? Gates : 0,
           .Through = Pool.addEntry("interrupt", Calls.name(Where.Target), "",
                                    Where.Target, Actor::Kernel, 1),
           .Cost = CompletionCost,
           .Owner = Make.Parts.ofInstall(Id),
           .Kind = EdgeKind::Entry,
           .Who = Who},
          {Make.providerOf(Id)});
  }

  /// The input comes only if something runs the function that reads it.
  void addReader(InputReader Reader) {
    FunctionId Id = Reader.Function;
    const model::InputRead &Rule = *Reader.Rule;
    PrerequisiteId Runs =
        Make.Needed.add(fmt::format("to run {}", Calls.name(Id)),
                        Calls[Id].File, Calls[Id].Line);
    Found.Running[Id] = Runs;
    RouteEdge Edge{
        .To = Rule.HandsOn ? Make.Known.of(Id, {})
                           : Make.Known.add(Id, {{}, std::move(Reader.Reads)}),
        .Gates = Make.gatesOf(Runs),
        .Through = Pool.addEntry(Rule.Kind, Calls.name(Id), Rule.Detail, Id,
                                 Rule.Who, 1),
        .Flags = uint32_t(Rule.HandsOn ? RouteEdge::Completes : 0),
        .Cost = ReadCost,
        .Owner = Make.Parts.ofFunction(Id),
        .Kind = EdgeKind::Entry,
        .Who = Rule.Who};
    Make.addEdge(Edge);
    // A local process can be the peer too, over loopback.
    if (!Rule.Syscall.empty()) {
      Edge.Line = Pool.Symbols.intern(Rule.Syscall);
      Edge.Who = Actor::Local;
      Edge.Cost += CompletionCost;
      Make.addEdge(Edge);
    }
  }
};

} // namespace

Entrances addEntryEdges(EdgeMaker &Make, std::vector<FunctionRoot> Roots) {
  EntryMaker Entries{Make};
  for (FunctionRoot &Root : Roots)
    Entries.addRoot(Root);
  for (const HandlerRoot &Root : Make.Served.roots())
    Entries.addHandler(Root);
  for (const CallSite &Site : Make.Pool.Calls.Sites)
    if (Site.Kind == CallKind::Deferred &&
        Make.Policy.isInterrupt(Site.Through))
      Entries.addInterrupt(Make.Pool.Calls.targetsOf(Site)[0].Installed);
  for (InputReader &Reader : findInputReaders(Make.Pool, Make.Parts))
    Entries.addReader(std::move(Reader));
  return std::move(Entries.Found);
}

} // namespace kreach
