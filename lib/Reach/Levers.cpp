// What a defender could change, among the things that a path rests on.
#include "Footing.h"
#include "kreach/Support/Lists.h"
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

class LeverList {
public:
  LeverList(const Routes &Map, const Graph &Calls) : Map(Map), Calls(Calls) {}

  /// For each step of the path itself, before any is added. What everything is
  /// built on counts only if it is a module or holds the path's end.
  void addOwner(ContextId Id, bool IsEnd) {
    ComponentId Of = Map.Contexts[Id].Component;
    if (Map.isOwned(Id) &&
        (addModule(Of) || IsEnd || !Map.Components[Of].IsClass))
      Owners.insert(Of);
  }

  void addStep(const RouteLabel &Before, uint32_t Id) {
    const RouteEdge &Edge = Map.Edges[Id];
    const Context &To = Map.Contexts[Edge.To];
    if (Edge.has(RouteEdge::Starts) && Owners.contains(To.Component) &&
        !Calls[To.Function].Module)
      add({.Is = Lever::Initcall,
           .Name = std::string(Calls.name(To.Function))});
    if (Edge.From == None && Edge.Who == Actor::Local && Edge.Line &&
        !groupsOf(Map, Edge.Line).IsEssential)
      add({.Is = Lever::Syscall,
           .Syscalls = {std::string(withoutAbi(Calls.text(Edge.Line)))}});
    if (Edge.From != None && Before.Who == Actor::Local &&
        (!Map.isOwned(Edge.To) || Owners.contains(To.Component) ||
         Calls[To.Function].Module))
      addArguments(Id, withoutAbi(Calls.text(Before.Syscall)));
  }

  void addGate(const Gate &One) {
    std::string Name(Calls.text(One.Name));
    if (One.Is == Gate::Role::Node && One.Asks.Privilege < Level::Root &&
        !llvm::is_contained(Name, '<'))
      add({.Is = Lever::Node, .Name = Name});
    if (One.Is != Gate::Role::KeptSetting || Name.empty())
      return;
    // The mildest value that closes it.
    for (auto [Bit, Sample] : llvm::enumerate(SettingSamples))
      if (Sample >= 0 && Bit + 1 < SettingSamples.size() &&
          !(One.Passes >> Bit & 1))
        return add(
            {.Is = Lever::Sysctl, .Name = Name, .Value = uint64_t(Sample)});
  }

  void addPrerequisite(PrerequisiteId Id) {
    if (uint32_t Label = Map.Providers[Id].Label;
        Id == Map.userNamespace() && Label != None)
      add({.Is = Lever::Code,
           .In = Map.Contexts[Map.contextOf(Map.label(Label))].Function});
  }

  std::vector<Lever> All;

private:
  void add(Lever One) {
    if (!llvm::is_contained(All, One))
      All.push_back(std::move(One));
  }

  bool addModule(ComponentId Id) {
    const LoadableModule *Found =
        std::ranges::find(Map.Modules, Id, &LoadableModule::Component);
    if (Found == Map.Modules.end())
      return false;
    add({.Is = Lever::Module,
         .Name = std::string(Calls.text(Map.Components[Found->Component].Name)),
         .HasSoftDependency = Found->HasSoftDependency});
    return true;
  }

  void addArguments(uint32_t Edge, std::string_view Syscall) {
    Lever Made{.Is = Lever::Syscall};
    for (const ArgumentTest &Test : std::ranges::equal_range(
             Map.ArgumentTests, Edge, {}, &ArgumentTest::Edge)) {
      Made.Name = Calls.text(Test.Name);
      Made.Value = Test.Value;
      // The kernel reads an int, whatever the rest of the register holds.
      Made.Mask = Test.Known & UINT32_MAX;
      Made.Position = Test.Position;
      Made.Syscalls.emplace_back(Calls.text(Test.Syscall));
    }
    if (!llvm::is_contained(Made.Syscalls, Syscall))
      return;
    for (const SyscallGroups &Other : Map.Syscalls)
      if (std::string_view Name = withoutAbi(Calls.text(Other.Name));
          Other.serves(Map.Edges[Edge].SyscallGroup) &&
          !llvm::is_contained(Made.Syscalls, Name))
        Made.StandIns.emplace_back(Name);
    sortDistinct(Made.StandIns);
    add(std::move(Made));
  }

  const Routes &Map;
  const Graph &Calls;
  llvm::DenseSet<unsigned> Owners;
};

} // namespace

std::vector<Lever> Footing::levers(const Routes &Map,
                                   const Graph &Calls) const {
  LeverList Found(Map, Calls);
  for (size_t Step = 0; Step < OwnSteps; ++Step)
    Found.addOwner(Map.Edges[Steps[Step].second].To, !Step);
  for (const auto &[Before, Edge] : Steps)
    Found.addStep(Before, Edge);
  // A loader's own switch stands on the line of a request. It would stop every
  // module, where a rule for one does as much.
  auto IsLoaderSwitch = [&](const Gate &One) {
    return llvm::any_of(Gates, [&](GateId Id) {
      const Gate &Other = Map.Gates[Id];
      return Other.Is == Gate::Role::Request && Other.File == One.File &&
             Other.Line == One.Line;
    });
  };
  for (GateId Id : Gates)
    if (!IsLoaderSwitch(Map.Gates[Id]))
      Found.addGate(Map.Gates[Id]);
  for (PrerequisiteId Id : Prerequisites)
    Found.addPrerequisite(Id);
  // A rule for one argument says more than one for the whole syscall.
  std::vector<std::string> Narrowed;
  for (const Lever &One : Found.All)
    if (One.Mask)
      appendRows(Narrowed, One.Syscalls);
  std::erase_if(Found.All, [&](const Lever &One) {
    return One.Is == Lever::Syscall && !One.Mask &&
           llvm::is_contained(Narrowed, One.Syscalls[0]);
  });
  return std::move(Found.All);
}

} // namespace kreach
