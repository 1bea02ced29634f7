#include "PathDescription.h"
#include "GateDescription.h"
#include "Restrictions.h"
#include "Step.h"
#include <array>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

std::string_view edgeName(EdgeKind Kind) {
  constexpr std::array<std::string_view, 6> Names = {
      "entry", "direct", "indirect", "callback", "deferred", "direct"};
  return Table<std::string_view>(Names)[size_t(Kind)];
}

void addGate(PathGate Next, Path &To) {
  if (To.Who != Actor::Local && Next.Privilege > Level::User &&
      To.Steps.size() > 1)
    return;
  if (llvm::none_of(To.Gates, [&](const PathGate &Shown) {
        bool SaysTheSame =
            (Shown.File == Next.File && Shown.Line == Next.Line) ||
            Next.Detail.starts_with("to ") ||
            (Next.Kind == "hardware" && Shown.Detail == Next.Detail) ||
            (Next.Kind == "file_mode" && Next.Privilege > Level::User);
        return SaysTheSame && Shown.Kind == Next.Kind &&
               Shown.Privilege >= Next.Privilege && Shown.Setup >= Next.Setup;
      }))
    To.Gates.push_back(std::move(Next));
}

/// \p Owner is the last that the path was known to have.
std::string reasonFor(const Routes &Map, const Graph &Calls,
                      const RouteLabel &Label, ComponentId Owner) {
  auto NameOf = [&](ComponentId Id) {
    return Id == Anyone ? "code that has chosen no such object"
                        : Calls.text(Map.Components[Id].Name);
  };
  switch (Label.Why) {
  case OtherOwner:
    return fmt::format("it belongs to {}, but the path comes from {}",
                       NameOf(Map.Edges[Label.Edge].Owner), NameOf(Owner));
  case OtherSyscall:
    return fmt::format("it serves another syscall than {}",
                       Label.Syscall ? Calls.text(Label.Syscall)
                                     : "this path's");
  case DeviceDecides:
    return "an interrupt queues it, for an event that the device chooses";
  case NotCallersDoing:
    return "it brings a device up or down, or recovers it, which is not the "
           "caller's doing";
  case OnlyAsks:
    return "the caller only asks for some state, which seldom takes this much";
  case DeepInDriver:
    return "it lies deeper in a driver than a user's data usually goes";
  case Wanders:
    return "it lies too many turns away from what the caller asked for";
  case NotInstalled:
    return "no credible path installs it";
  case Strays:
    return "its usual callers are much nearer to it than this path's start";
  case LoaderRuns:
    return "it runs for modprobe, and gets nothing from whoever asked for the "
           "module";
  default:
    return std::string(Calls.text(Map.Reasons[Label.Why - FirstStated]));
  }
}

} // namespace

Path describePath(const Routes &Map, const Graph &Calls,
                  std::span<const RouteLabel> Labels, GateSetId AtLine,
                  uint32_t Line) {
  const RouteLabel &End = Labels.back();
  Path Route{End.Through,        End.Syscall,    End.Who,
             End.Asks.Privilege, End.Asks.Setup, End.detours()};
  auto AddGates = [&](GateSetId Set, const RouteEdge *Edge) {
    for (PathGate &One : describeGates(Map, Calls, Set, Edge))
      addGate(std::move(One), Route);
  };
  RouteLabel Before;
  ComponentId Owner = Anyone;
  for (const RouteLabel &Label : Labels) {
    const RouteEdge &Edge = Map.Edges[Label.Edge];
    const Context &To = Map.Contexts[Edge.To];
    const Function &Callee = Calls[To.Function];
    // Shared code in between was reached by way of some other file.
    if (Edge.has(RouteEdge::NamesFile))
      std::erase_if(Route.Gates, [](const PathGate &Shown) {
        return Shown.Kind == "file_mode" && Shown.Privilege == Level::User;
      });
    if (Edge.Kind != EdgeKind::Command) {
      if (!Route.Steps.empty())
        Route.Steps.back().Line = Edge.Line;
      Route.Steps.push_back(
          {To.Function, Callee.Line, edgeName(Edge.Kind), Edge.Installed});
    }
    if (Label.Through != Before.Through)
      Route.EntryStep = Route.Steps.size() - 1;
    AddGates(Edge.Gates, &Edge);
    if (Needs Asked = Before.Asks | termsOf(Map, Edge).Asks;
        Map.Components[To.Component].IsPhysical && takesUserNamespace(Asked)) {
      PathGate Raised = describeGate(Map, Calls, PhysicalGate);
      Raised.File = Calls.text(Callee.File);
      Raised.Line = Callee.Line;
      if (Asked.Privilege != Level::UserNamespace)
        std::swap(Raised.Privilege, Raised.Setup);
      addGate(std::move(Raised), Route);
    }
    if (Label.Why)
      Route.Doubts.push_back(
          {To.Function, reasonFor(Map, Calls, Label, Owner)});
    Owner = Label.Owner > Stranger ? Label.Owner : Owner;
    Before = Label;
  }
  AddGates(AtLine, nullptr);
  Route.Steps.back().Line = Line ? Line : Route.Steps.back().Line;
  return Route;
}

} // namespace kreach
