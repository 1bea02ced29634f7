#include "kreach/Reach/Reachability.h"
#include "PathFinder.h"
#include "RouteBuilder.h"
#include "Search.h"

namespace kreach {
namespace {

/// Keeps the labels that no other beats, and those on their paths.
void storeLabels(const Search &Done, RouteDraft &Out) {
  const std::vector<RouteLabel> &All = Done.labels();
  std::vector<uint32_t> NewId(All.size(), None);
  for (uint32_t Id = All.size(); Id--;)
    if (!All[Id].Beaten || NewId[Id] != None) {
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

/// An entry's privilege is the least with which some path gets to its handler
/// by it.
void markEntries(RouteDraft &Out) {
  Routes Map = viewOf(Out);
  for (auto [Id, Edge] : llvm::enumerate(Out.Edges)) {
    if (Edge.Through == None)
      continue;
    Entry &Way = Out.Entries[Edge.Through];
    auto Note = [&](const std::optional<RouteLabel> &Label) {
      if (!Label || Label->Who != Way.Who || Way.Who == Actor::Boot)
        return;
      Way.Privilege = Way.Reached
                          ? std::min(Way.Privilege, Label->Asks.Privilege)
                          : Label->Asks.Privilege;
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
    for (FunctionId Id = Variants.First; Id < Variants.end(); ++Id)
      for (ContextId Each : Map.ContextIds[Map.ContextsOf[Id]])
        for (uint32_t Label : Map.LabelIds[Map.Contexts[Each].Labels])
          Labels.push_back(Map.Labels[Label]);
    All.resize(Variants.end(), summarise(Labels));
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
  buildRoutes(Pool, findFunctionRoots(Pool, SourceRoot, Arch));
  {
    Routes Map = viewOf(Pool.Out);
    Search Everywhere(Map);
    for (uint32_t Id = 0; Id < Map.Edges.size() && Map.Edges[Id].From == None;
         ++Id)
      if (std::optional<RouteLabel> Start = advance(Map, {}, Id))
        Everywhere.offer(*Start);
    Everywhere.run();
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
