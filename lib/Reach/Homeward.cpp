#include "Homeward.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Parallel.h"
#include <llvm/ADT/STLExtras.h>
#include <map>

namespace kreach {
namespace {

/// The part of the graph that visitors can be in, backwards.
struct VisitedGraph {
  struct Step {
    ContextId From;
    /// Only a chip's driver stays the owner.
    bool LeavesObject;

    auto operator<=>(const Step &) const = default;
  };
  /// By component: the contexts that call its code by name; those that call
  /// through its tables from elsewhere; and those that do from anywhere.
  struct Callers {
    std::vector<ContextId> ByName, FromOthers, ByTable;
  };

  explicit VisitedGraph(const Routes &Map)
      : Before(Map.Contexts.size()), Into(Map.Components.size()) {
    std::vector<Step> Own;
    for (auto [Id, To] : llvm::enumerate(Map.Contexts)) {
      Own.clear();
      for (uint32_t Row : Map.Incoming[To.Incoming]) {
        const RouteEdge &Edge = Map.Edges[Row];
        if (Edge.From == None || Edge.Doubt ||
            !mayBeVisited(Map, Map.Contexts[Edge.From]))
          continue;
        ComponentId Here = Map.Contexts[Edge.From].Component;
        bool Chooses =
            Edge.Owner != Anyone && !Map.Components[Edge.Owner].IsCore;
        if (Chooses)
          Into[Edge.Owner].ByTable.push_back(Edge.From);
        if (Chooses && Edge.Owner != Here) {
          Into[Edge.Owner].FromOthers.push_back(Edge.From);
          continue;
        }
        if (To.Component != Here && Map.isOwned(Id))
          Into[To.Component].ByName.push_back(Edge.From);
        Own.push_back({Edge.From, Edge.has(RouteEdge::OtherObject)});
      }
      sortDistinct(Own);
      Before[Id] = appendRows(Steps, Own);
    }
    for (Callers &Of : Into)
      for (std::vector<ContextId> *List :
           {&Of.ByName, &Of.FromOthers, &Of.ByTable})
        sortDistinct(*List);
  }

  static bool mayBeVisited(const Routes &Map, const Context &In) {
    return In.ToDispatch <= LongestAway && !Map.Components[In.Component].IsLeaf;
  }

  /// By context, into Steps.
  std::vector<Range> Before;
  std::vector<Step> Steps;
  std::vector<Callers> Into;
};

} // namespace

/// Goes backwards from the steps that matter to one block of owners.
class Homeward::Sweep {
public:
  Sweep(const Homeward &For, const Routes &Map, const VisitedGraph &Graph,
        unsigned First)
      : For(For), Map(Map), Graph(Graph), First(First),
        Count(std::min<size_t>(Width, Map.Components.size() - First)),
        Reached(Map.Contexts.size()), Fresh(Reached), Found(For.Rows) {}

  Block run() {
    Owners Chips = ownersWith([&](ComponentId Own) {
      return Map.Components[Own].IsPhysical && !Map.Components[Own].IsClass;
    });
    for (unsigned Away = LongestAway + 1; Away--;) {
      if (Away == LongestAway || Away == NearClass)
        start(Away == NearClass);
      spread(Away, Chips);
    }
    Block Made;
    std::map<Leeway, uint32_t> Known;
    for (const Leeway &One : Found) {
      auto [Place, IsNew] = Known.try_emplace(One, Known.size());
      if (IsNew)
        Made.Distinct.push_back(One);
      Made.OfRow.push_back(Place->second);
    }
    return Made;
  }

private:
  Owners ownersWith(auto Test) const {
    Owners All = 0;
    for (unsigned Bit = 0; Bit < Count; ++Bit)
      All |= Owners(Test(First + Bit)) << Bit;
    return All;
  }

  void offer(ContextId Id, Owners Who) {
    Owners New = Who & ~Reached[Id];
    if (New && !Fresh[Id])
      Frontier.push_back(Id);
    Reached[Id] |= New;
    Fresh[Id] |= New;
  }

  /// See keepsToOwner.
  void start(bool AsClass) {
    for (auto [Other, Callers] : llvm::enumerate(Graph.Into)) {
      auto Offer = [&](const std::vector<ContextId> &Ids, auto Test) {
        if (Owners Who = Ids.empty() ? 0 : ownersWith(Test))
          for (ContextId Id : Ids)
            offer(Id, Who);
      };
      ComponentId Callee = Other;
      if (AsClass) {
        Offer(Callers.ByTable,
              [&](ComponentId Own) { return Map.uses(Callee, Own); });
        continue;
      }
      Offer(Callers.ByName, [&](ComponentId Own) { return Own == Callee; });
      Offer(Callers.FromOthers, [&](ComponentId Own) {
        return Own == Callee || Map.uses(Own, Callee);
      });
    }
  }

  /// A call of a header's inline does not count.
  void spread(unsigned Away, Owners Chips) {
    std::vector<std::pair<ContextId, Owners>> Further;
    auto Pass = [&](ContextId Id, Owners Who) {
      for (auto [From, LeavesObject] : Table(Graph.Steps)[Graph.Before[Id]])
        offer(From, LeavesObject ? Who & Chips : Who);
    };
    while (!Frontier.empty()) {
      ContextId Id = Frontier.back();
      Frontier.pop_back();
      Owners Who = std::exchange(Fresh[Id], 0);
      if (uint32_t Row = For.RowOf[Id]; Row != None)
        for (auto [Bit, Word] : llvm::enumerate(Found[Row]))
          Word |= (Away + 1) >> Bit & 1 ? Who : 0;
      if (Map.Contexts[Id].Component == Anyone)
        Pass(Id, Who);
      else
        Further.emplace_back(Id, Who);
    }
    for (auto [Id, Who] : Further)
      Pass(Id, Who);
  }

  const Homeward &For;
  const Routes &Map;
  const VisitedGraph &Graph;
  unsigned First, Count;
  /// By context. The Fresh owners have yet to be passed on.
  std::vector<Owners> Reached, Fresh;
  std::vector<ContextId> Frontier;
  std::vector<Leeway> Found;
};

Homeward::Homeward(const Routes &Map)
    : RowOf(Map.Contexts.size(), None),
      Blocks((Map.Components.size() + Width - 1) / Width) {
  for (auto [Id, In] : llvm::enumerate(Map.Contexts))
    if (VisitedGraph::mayBeVisited(Map, In) &&
        (!Map.isOwned(Id) || Map.Components[In.Component].IsClass))
      RowOf[Id] = Rows++;
  VisitedGraph Graph(Map);
  inParallel(Blocks.size(), [&](size_t Number) {
    Blocks[Number] = Sweep(*this, Map, Graph, Number * Width).run();
  });
}

bool Homeward::mayReturn(const RouteLabel &Visitor, ContextId At) const {
  if (RowOf[At] == None)
    return true;
  const Block &Own = Blocks[Visitor.Owner / Width];
  unsigned Limit = 0;
  for (auto [Bit, Word] : llvm::enumerate(Own.Distinct[Own.OfRow[RowOf[At]]]))
    Limit |= (Word >> Visitor.Owner % Width & 1) << Bit;
  return Visitor.Away < Limit;
}

} // namespace kreach
