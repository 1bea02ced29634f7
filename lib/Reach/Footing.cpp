#include "Footing.h"
#include "Restrictions.h"
#include "Summaries.h"
#include "kreach/Support/Lists.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {
namespace {

bool isOwned(const Routes &Map, ContextId Id) {
  ComponentId Of = Map.Contexts[Id].Component;
  return Of != Anyone && !Map.Components[Of].IsCore;
}

class LeverList {
public:
  LeverList(const Routes &Map, const Graph &Calls) : Map(Map), Calls(Calls) {}

  /// For each step of the path itself, before any is added. What everything is
  /// built on counts only if it is a module or holds the path's end.
  void addOwner(ContextId Id, bool IsEnd) {
    ComponentId Of = Map.Contexts[Id].Component;
    if (isOwned(Map, Id) &&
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
        (!isOwned(Map, Edge.To) || Owners.contains(To.Component) ||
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
    SyscallGroupSet Job = groupBit(Map.Edges[Edge].SyscallGroup);
    for (const SyscallGroups &Other : Map.Syscalls)
      if (std::string_view Name = withoutAbi(Calls.text(Other.Name));
          (Other.Groups | Other.Borrowed) & Job &&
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

Footing::Footing(const Routes &Map, std::span<const RouteLabel> Path,
                 bool IsWhole) {
  llvm::SetVector<GateId> Met;
  llvm::SetVector<PrerequisiteId> Needed;
  auto Need = [&](PrerequisiteId Id, bool IsParticular) {
    if (Id == None)
      return;
    const Provider &How = Map.Providers[Id];
    // What root sets up is no part of an attack.
    if (!IsWhole && !IsParticular && How.Asks.highest() == Level::Root)
      return;
    if (IsWhole || IsParticular || How.Label == None ||
        isOwned(Map, Map.contextOf(Map.label(How.Label))) ||
        llvm::any_of(Map.gatesIn(How.Gates), [&](GateId One) {
          return Map.Gates[One].Is == Gate::Role::Request;
        }))
      Needed.insert(Id);
  };
  auto AddGates = [&](GateSetId Set) {
    for (GateId Id : Map.gatesIn(Set))
      if (const Gate &One = Map.Gates[Id]; One.standsForPrerequisite())
        Need(One.Subject, One.Is == Gate::Role::Handle);
      else if (Met.insert(Id) && takesUserNamespace(asksOf(Map, Id)) &&
               (IsWhole || takesUserNamespace(Path.back().Asks)))
        Need(Map.userNamespace(), true);
  };
  auto AddPath = [&](std::span<const RouteLabel> Labels) {
    for (size_t I = Labels.size(); I--;) {
      const RouteEdge &Edge = Map.Edges[Labels[I].Edge];
      Steps.emplace_back(Labels[I ? I - 1 : 0], Labels[I].Edge);
      AddGates(Edge.Gates);
      Need(Edge.Requires, Edge.has(RouteEdge::NeedsHandle));
    }
  };
  AddPath(Path);
  OwnSteps = Steps.size();
  // NOLINTNEXTLINE(modernize-loop-convert): it grows.
  for (size_t Next = 0; Next < Needed.size(); ++Next) {
    const Provider &How = Map.Providers[Needed[Next]];
    Need(How.With, true);
    AddGates(How.Gates);
    AddPath(traceIn(Map, How.Label));
  }
  Gates.assign(Met.begin(), Met.end());
  Prerequisites.assign(Needed.begin(), Needed.end());
}

std::vector<Lever> Footing::levers(const Routes &Map,
                                   const Graph &Calls) const {
  LeverList Found(Map, Calls);
  for (size_t Step = 0; Step < OwnSteps; ++Step)
    Found.addOwner(Map.Edges[Steps[Step].second].To, !Step);
  for (const auto &[Before, Edge] : Steps)
    Found.addStep(Before, Edge);
  // A loader's own switch comes straight after its request. It would stop every
  // module, where a rule for one does as much.
  for (bool FollowsRequest = false; GateId Id : Gates) {
    if (!FollowsRequest)
      Found.addGate(Map.Gates[Id]);
    FollowsRequest = Map.Gates[Id].Is == Gate::Role::Request;
  }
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

std::vector<std::string> Footing::objections(const Routes &Limited) const {
  std::vector<std::string> All;
  for (const Restrictions *Limit : Limited.Limits) {
    auto Note = [&](Restrictions::Reason Why) {
      if (Why && !llvm::is_contained(All, Limit->Reasons[Why]))
        All.push_back(Limit->Reasons[Why]);
    };
    for (const auto &[Before, Edge] : Steps)
      Note(Limit->refusal(Limited, Before, Edge));
    for (GateId Id : Gates)
      if (Restrictions::Ruling Now = Limit->Gates.lookup(Id);
          Now.Closes || !Now.Asks.atMost(Limited.Gates[Id].Asks))
        Note(Now.Why);
    for (PrerequisiteId Id : Prerequisites)
      Note(std::max(Limit->Withheld.lookup(Id), Limit->NotGiven.lookup(Id)));
  }
  return All;
}

std::vector<std::string> objectionsTo(const Routes &Default,
                                      const Routes &Limited, const Graph &Calls,
                                      FunctionId Id) {
  auto Headline = [&](const Routes &Map) {
    Access All = summariseFunction(Map, Calls, Id);
    return std::tuple(All.State, All.IsDoubtful, All.Actors, All.Privilege,
                      All.Setup, All.Needs);
  };
  if (Headline(Default) == Headline(Limited))
    return {};
  std::map<Actor, RouteLabel> Easiest;
  auto Order = [](const RouteLabel &End) {
    return std::tuple(End.Doubts, End.Asks.highest(), End.Cost);
  };
  for (ContextId Each : Default.contextsOf(Calls, Id))
    for (uint32_t Label : Default.labelsAt(Each)) {
      const RouteLabel &End = Default.label(Label);
      RouteLabel &Best = Easiest.try_emplace(End.Who, End).first->second;
      Best = std::ranges::min(Best, End, {}, Order);
    }
  // What is particular to the path says most, if there is any.
  std::vector<std::string> All;
  for (bool IsWhole : {false, true})
    for (const auto &[Who, End] : Easiest) {
      std::vector<RouteLabel> Steps = traceIn(Default, End.Parent);
      Steps.push_back(End);
      if (All.empty())
        All = Footing(Default, Steps, IsWhole).objections(Limited);
    }
  return All;
}

} // namespace kreach
