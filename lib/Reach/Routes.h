// The route graph, together with what a search of all of it has found.
#pragma once

#include "RouteGraph.h"
#include <llvm/ADT/SmallVector.h>

namespace kreach {

/// One of the best ways to a context. No other is cheaper and asks no more.
struct RouteLabel {
  SyscallGroupSet Groups = 0;
  uint32_t Parent = None, Edge = None;
  EntryId Through = None;
  Symbol Syscall = 0;
  uint16_t Cost = 0;
  /// Whose object the path has in hand.
  ComponentId Owner = Anyone;
  /// The cost just after the last dispatcher.
  uint8_t Settled = 0;
  uint8_t Depth = 0;
  uint8_t Rank : 3 = 0, Beaten : 1 = 0;
  /// Through is an InferredEntry.
  uint8_t Inferred : 1 = 0;
  /// It runs for a device's interrupt, or in a module's init function.
  uint8_t Completing : 1 = 0, Loading : 1 = 0;
  /// A user only asks for some state, or wakes a device in order to.
  uint8_t Querying : 1 = 0;
  bool Waking = false;
  /// See MostTurns.
  uint8_t Turns = 0;
  /// How many of a user's calls were in drivers, or served a question.
  uint8_t InDriver = 0;
  /// Calls since it left its owner's code.
  uint8_t Away = 0;
  /// How many of its steps are doubtful, up to MostDoubts, and why the last is.
  uint8_t Doubts = 0;
  DoubtId Why = NoDoubt;
  Needs Asks;
  Actor Who = Actor::Local;

  static constexpr uint8_t MostDoubts = 2;

  unsigned detours() const { return Cost / DetourCost; }
};

/// The labels of one context that no other beats, and its visitors (Search.h)
/// in the order of their owners.
struct Arrivals {
  Range Labels, Visitors;
};

/// What a set of gates asks, once its prerequisites are provided.
struct Terms {
  Needs Asks;
  /// What its prerequisites alone ask.
  Level Made = Level::User;
  bool IsClosed = false;
};

/// The easiest way in which a prerequisite comes about.
struct Provider {
  /// At one level, modules are loaded once the rest has been searched, so that
  /// what all code provides does not seem to rest on one of them. A handle that
  /// takes privilege yields to one that takes only setup, but not to one that
  /// the kernel made for itself. All come before help from someone whom the
  /// policy does not bind, and that before a guess.
  enum Lateness : uint8_t {
    AtOnce,
    AsModule,
    WithPrivilege,
    ByKernel,
    FromOutside,
    Assumed,
    Kinds
  };

  /// The label that provides it, and the gates of the line that does.
  uint32_t Label = None;
  GateSetId Gates = 0;
  /// The prerequisite that it comes with, if it does.
  PrerequisiteId With = None;
  Needs Asks;
  uint8_t Doubts = 0;
  Lateness How = AtOnce;

  Needs asks(bool IsHandle) const {
    return IsHandle ? Asks : Needs{Level::User, Asks.highest()};
  }
};

/// A context's floor is a Level, or this.
constexpr uint8_t NoFloor = 3;

template <template <typename> class Rows> struct RouteTables {
  Rows<Context> Contexts;
  /// The Entry edges first, then the rest by From.
  Rows<RouteEdge> Edges;
  Rows<uint32_t> Incoming;
  Rows<LineGates> Lines;
  /// By FunctionId, into ContextIds.
  Rows<Range> ContextsOf;
  Rows<ContextId> ContextIds;
  Rows<Entry> Entries;
  Rows<Gate> Gates;
  Rows<Range> GateSets;
  Rows<GateId> GateIds;
  Rows<SyscallGroups> Syscalls;
  Rows<Component> Components;
  /// A square of bits: whether one component calls another by name.
  Rows<uint64_t> Uses;
  Rows<Symbol> Reasons;
  /// By context.
  Rows<Provision> Provisions;
  /// Sorted.
  Rows<Bringing> Brings;
  /// The prerequisites that the kernel or the hardware provides by itself.
  Rows<PrerequisiteId> Given;
  /// The gate of each prerequisite that was added.
  Rows<GateId> Placeholders;
  Rows<LoadableModule> Modules;
  /// By edge.
  Rows<ArgumentTest> ArgumentTests;

  Rows<RouteLabel> Labels;
  Rows<uint32_t> LabelIds;
  /// By context.
  Rows<Arrivals> Arrived;
  Rows<uint8_t> Floors;
  /// By gate set.
  Rows<Terms> SetTerms;
  /// By prerequisite.
  Rows<Provider> Providers;

  size_t usesBit(ComponentId User, ComponentId Used) const {
    return User * size_t(Components.size()) + Used;
  }
  bool uses(ComponentId User, ComponentId Used) const {
    return Uses[usesBit(User, Used) / 64] >> usesBit(User, Used) % 64 & 1;
  }
};

using RouteDraft = RouteTables<Vector>;

struct Restrictions;

struct Routes : RouteTables<Table> {
  /// What later searches have added. Their rows are numbered on from the end of
  /// Labels and of LabelIds.
  Table<RouteLabel> MoreLabels;
  Table<uint32_t> MoreLabelIds;
  /// How this machine differs from the default one, the latest last.
  llvm::SmallVector<const Restrictions *, 4> Limits;

  /// For a search from one start: how much more than the survey's best path a
  /// call through a pointer may have cost. None for no limit.
  uint32_t Allowance = None;

  uint32_t labelCount() const { return Labels.size() + MoreLabels.size(); }
  const RouteLabel &label(uint32_t Id) const {
    return Id < Labels.size() ? Labels[Id] : MoreLabels[Id - Labels.size()];
  }
  Table<uint32_t> labelIds(Range Rows) const {
    return Rows.First < LabelIds.size() || !Rows.Count
               ? LabelIds[Rows.Count ? Rows : Range()]
               : MoreLabelIds[Range{Rows.First - LabelIds.size(), Rows.Count}];
  }
  Table<uint32_t> labelsAt(ContextId Id) const {
    return labelIds(Arrived[Id].Labels);
  }
  ContextId contextOf(const RouteLabel &Label) const {
    return Edges[Label.Edge].To;
  }
  /// False for the core and for a header's inline.
  bool isOwned(ContextId Id) const {
    ComponentId Of = Contexts[Id].Component;
    return Of != Anyone && !Components[Of].IsCore;
  }
  Table<GateId> gatesIn(GateSetId Set) const { return GateIds[GateSets[Set]]; }
  PrerequisiteId userNamespace() const {
    return Gates[UserNamespaceGate].Subject;
  }
  /// Those of all the function's variants.
  std::vector<ContextId> contextsOf(const Graph &Calls, FunctionId Id) const {
    std::vector<ContextId> All;
    for (Range Variants = Calls.variantsOf(Id); Variants.Count--;)
      appendRows(All, ContextIds[ContextsOf[Variants.First++]]);
    return All;
  }
  /// For a query that will read much: a table that has been checked whole is
  /// quicker to read.
  void checkWhole() const {
    [](const auto &...Rows) {
      (Rows.begin(), ...);
    }(Edges, Incoming, Contexts, Components, Uses, Entries, Labels, LabelIds,
      Arrived, SetTerms, Providers);
  }
  /// The rows of Edges that are Entry edges.
  Range entryEdges() const {
    return {0, Contexts.empty() ? 0 : Contexts[0].Edges.First};
  }
};

template <typename Visitor, typename... Sets>
void forEachRouteTable(Visitor Visit, Sets &...Set) {
  Visit("route.contexts", Set.Contexts...);
  Visit("route.edges", Set.Edges...);
  Visit("route.incoming", Set.Incoming...);
  Visit("route.lines", Set.Lines...);
  Visit("route.contexts_of", Set.ContextsOf...);
  Visit("route.context_ids", Set.ContextIds...);
  Visit("entries", Set.Entries...);
  Visit("route.gates", Set.Gates...);
  Visit("route.gate_sets", Set.GateSets...);
  Visit("route.gate_ids", Set.GateIds...);
  Visit("route.syscalls", Set.Syscalls...);
  Visit("route.components", Set.Components...);
  Visit("route.uses", Set.Uses...);
  Visit("route.reasons", Set.Reasons...);
  Visit("route.provisions", Set.Provisions...);
  Visit("route.brings", Set.Brings...);
  Visit("route.given", Set.Given...);
  Visit("route.placeholders", Set.Placeholders...);
  Visit("route.modules", Set.Modules...);
  Visit("route.argument_tests", Set.ArgumentTests...);
  Visit("route.labels", Set.Labels...);
  Visit("route.label_ids", Set.LabelIds...);
  Visit("route.arrived", Set.Arrived...);
  Visit("route.floors", Set.Floors...);
  Visit("route.set_terms", Set.SetTerms...);
  Visit("route.providers", Set.Providers...);
}

inline SyscallGroups groupsOf(const Routes &Map, Symbol Syscall) {
  const SyscallGroups *Found =
      std::ranges::lower_bound(Map.Syscalls, Syscall, {}, &SyscallGroups::Name);
  return Found != Map.Syscalls.end() && Found->Name == Syscall
             ? *Found
             : SyscallGroups();
}

inline Routes viewOf(const TableFile &File) {
  Routes Map;
  forEachRouteTable(
      [&]<typename T>(const char *Name, Table<T> &View) {
        View = File.get<T>(Name);
      },
      Map);
  return Map;
}

inline Routes viewOf(const RouteDraft &Draft) {
  Routes View;
  forEachRouteTable([](const char *, auto &To, const auto &From) { To = From; },
                    View, Draft);
  return View;
}

/// The labels of a path, first to last. \p LabelOf looks one up.
template <typename Lookup>
std::vector<RouteLabel> traceTo(uint32_t Id, Lookup LabelOf) {
  std::vector<RouteLabel> Steps;
  for (; Id != None; Id = Steps.back().Parent) {
    Steps.push_back(LabelOf(Id));
    if (Steps.back().Parent != None && Steps.back().Parent >= Id)
      reportBadRow();
  }
  std::ranges::reverse(Steps);
  return Steps;
}

inline std::vector<RouteLabel> traceIn(const Routes &Map, uint32_t Id) {
  return traceTo(Id, [&](uint32_t Each) { return Map.label(Each); });
}

} // namespace kreach
