#include "kreach/Reach/Reachability.h"
#include "Floor.h"
#include "InnerGates.h"
#include "PathFinder.h"
#include "Providers.h"
#include "RouteBuilder.h"
#include "RouteIndexes.h"

namespace kreach {
namespace {

/// Keeps the labels that no other beats, and those on their paths.
void storeLabels(const Search &Done, RouteDraft &Out) {
  const std::vector<RouteLabel> &All = Done.labels();
  std::vector<uint32_t> NewId(All.size(), None);
  for (uint32_t Id = All.size(); Id--;)
    if ((!All[Id].Beaten && !Done.isVisitor(All[Id])) || NewId[Id] != None) {
      NewId[Id] = 0;
      if (All[Id].Parent != None)
        NewId[All[Id].Parent] = 0;
    }
  for (auto [Id, Label] : llvm::enumerate(All))
    if (NewId[Id] != None) {
      NewId[Id] = Out.Labels.size();
      Out.Labels.push_back(Label);
      Out.Labels.back().Parent =
          Label.Parent == None ? None : NewId[Label.Parent];
    }
  for (auto [Id, Each] : llvm::enumerate(Out.Contexts))
    Each.Labels =
        appendRows(Out.LabelIds,
                   llvm::map_range(Done.labelsAt(Id),
                                   [&](uint32_t Old) { return NewId[Old]; }));
}

/// The handler's context, past the stubs of a syscall.
ContextId bodyOf(const Routes &Map, ContextId Entered, FunctionId Handler) {
  Table<ContextId> Own = Map.ContextIds[Map.ContextsOf[Handler]];
  return Map.Contexts[Entered].Function == Handler || Own.empty() ? Entered
                                                                  : Own[0];
}

/// An entry's privilege is the least with which one of the least doubtful paths
/// gets to its handler by it. An inferred command is the remote sender's, if
/// there is one.
void markEntries(RouteDraft &Out) {
  Routes Map = viewOf(Out);
  std::vector<std::tuple<uint8_t, bool, Level>> Best(Out.Entries.size());
  for (auto [Id, Edge] : llvm::enumerate(Out.Edges)) {
    if (Edge.Through == None)
      continue;
    Entry &Way = Out.Entries[Edge.Through];
    auto Note = [&](const std::optional<RouteLabel> &Label) {
      if (!Label || Way.Who == Actor::Boot ||
          (Edge.has(RouteEdge::InferredEntry)
               ? Label->Through != Edge.Through || Label->Doubts
               : Label->Who != Way.Who))
        return;
      std::tuple Order(Label->Doubts, Label->Who == Actor::Local,
                       Label->Asks.Privilege);
      if (Way.Reached && Best[Edge.Through] <= Order)
        return;
      Best[Edge.Through] = Order;
      Way.Who = Label->Who;
      Way.Inside = Way.Privilege = Label->Asks.Privilege;
      for (const Gate &Check :
           innerGates(Map, Map.Contexts[bodyOf(Map, Edge.To, Way.Handler)]))
        Way.Inside = std::max(Way.Inside, Check.Privilege);
      Way.Reached = true;
    };
    if (Edge.From == None)
      Note(advance(Map, {}, Id));
    else
      for (uint32_t Label : Map.LabelIds[Map.Contexts[Edge.From].Labels])
        Note(advance(Map, Map.Labels[Label], Id));
  }
}

std::vector<Access> summariseFunctions(const Routes &Map, const Graph &Calls) {
  std::vector<Access> All;
  while (All.size() < Calls.Functions.size()) {
    Range Variants = Calls.variantsOf(All.size());
    std::vector<RouteLabel> Labels;
    uint8_t Floor = Context::NoFloor;
    for (FunctionId Id = Variants.First; Id < Variants.end(); ++Id)
      for (ContextId Each : Map.ContextIds[Map.ContextsOf[Id]]) {
        Floor = std::min(Floor, Map.Contexts[Each].Floor);
        for (uint32_t Label : Map.LabelIds[Map.Contexts[Each].Labels])
          Labels.push_back(Map.Labels[Label]);
      }
    All.resize(Variants.end(), summarise(Labels, Floor));
  }
  return All;
}

} // namespace

struct Reachability::Storage {
  RouteDraft Draft;
  std::vector<Access> Accesses;
  /// Its route tables are large, so they are read only when a path is asked
  /// for.
  std::optional<TableFile> File;
};

Reachability::Reachability(std::shared_ptr<Storage> Made)
    : Owned(std::move(Made)), Accesses(Owned->Accesses),
      Entries(Owned->Draft.Entries) {}

Reachability::Reachability(const TableFile &File)
    : Owned(std::make_shared<Storage>()), Accesses(File.get<Access>("access")),
      Entries(File.get<Entry>("entries")) {
  Owned->File = File;
}

Reachability Reachability::analyse(Program &Linked, KernelModel &Model,
                                   const flow::KernelApi &Api,
                                   flow::BudgetLog &Budgets,
                                   const fs::path &SourceRoot,
                                   std::string_view Arch) {
  RoutePool Pool(Linked, Model, Api, Budgets);
  {
    TableReader Tables(Pool);
    Prerequisites Needed(Pool);
    buildRoutes(Pool, Tables, Needed,
                findFunctionRoots(Pool, SourceRoot, Arch));
    indexRoutes(Pool.Out, Pool.Calls.Functions.size());
    markFloors(Pool, Needed);
    // The search adds gates, but it reads none of their tables through this.
    Routes Map = viewOf(Pool.Out);
    Search Everywhere(Map);
    searchWithProviders(Pool, Needed, Everywhere);
    storeLabels(Everywhere, Pool.Out);
  }
  markEntries(Pool.Out);
  auto Made = std::make_shared<Storage>();
  Made->Accesses = summariseFunctions(viewOf(Pool.Out), Pool.Calls);
  Made->Draft = std::move(Pool.Out);
  return Reachability(std::move(Made));
}

void Reachability::save(TableWriter &Out) const {
  Out.add("access", Owned->Accesses);
  forEachRouteTable(
      [&](const char *Name, const auto &Rows) { Out.add(Name, Rows); },
      Owned->Draft);
}

PathAnswer Reachability::findPaths(const Graph &Calls,
                                   const PathQuery &Query) const {
  Routes Map = viewOf(Owned->Draft);
  if (Owned->File)
    forEachRouteTable(
        [&]<typename T>(const char *Name, Table<T> &View) {
          View = Owned->File->get<T>(Name);
        },
        Map);
  return findPathsIn(Map, Calls, Query);
}

} // namespace kreach
