// Dijkstra's search with several labels to a context: the cheapest ways there
// for each actor and each level of need. Credible paths come before doubtful
// ones, and those that ask less before those that ask more.
#pragma once

#include "Homeward.h"
#include "Step.h"
#include <deque>
#include <functional>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {

/// The order in which labels are settled, apart from their cost.
constexpr unsigned stageOf(unsigned Doubts, Level Highest) {
  return 3 * Doubts + unsigned(Highest);
}

/// Which paths a search is after.
struct Extent {
  bool TakesDoubts = true;
  /// If not, root is taken to set up whatever could be set up before.
  bool TakesRoot = true;
  /// If not empty, a new path may rest on root's setup only if it could lead
  /// one of Actors to one of these, for want of an easier path that Suffices.
  std::vector<ContextId> Goals = std::vector<ContextId>();
  uint8_t Actors = 0;
  std::function<bool(const RouteLabel &)> Suffices = nullptr;
  /// If such paths could pass more contexts than this, they are looked for in
  /// the nearest, and Along the old paths.
  size_t MostInFocus = 0;
  std::vector<ContextId> Along = std::vector<ContextId>();
  /// By context, whether such a path can pass it. See Focus.h.
  std::vector<bool> Focus = std::vector<bool>();

  /// Doubts aside.
  bool includes(const Routes &Map, const RouteLabel &Label) const {
    return (TakesRoot || Label.Asks.Privilege < Level::Root) &&
           (Goals.empty() || Label.Asks.Setup < Level::Root ||
            (!Focus.empty() && Actors & bitOf(Label.Who) &&
             Focus.at(Map.contextOf(Label))));
  }
};

/// Its own labels are numbered on from those of the map, which they may have as
/// parents.
class Search {
public:
  explicit Search(const Routes &Map)
      : Map(Map), FirstOwn(Map.labelCount()), PlaceOf(Map.Contexts.size()) {}

  const Routes &Map;
  /// Each context starts with those of the map's labels that pass this test.
  /// They are not followed again.
  std::function<bool(uint32_t Label)> Inherits;
  Extent Wanted;
  /// If not empty, the contexts that a step may lead to.
  std::vector<bool> Within;
  /// If set, it turns back the visitors that can lead to nothing.
  std::optional<Homeward> WaysBack;
  /// Whether a path is worth having if it is only cheaper than another.
  bool SeeksCheapest = true;

  /// Saves copying the labels as they grow. Room that stays unused costs no
  /// memory.
  void reserve(size_t Count) { Labels.reserve(Count); }
  /// Empties every context. The labels stay, to be parents.
  void forget();
  void offer(const RouteLabel &Label);
  /// Offers what an edge makes of a label, or of None if it is an Entry edge.
  void follow(uint32_t Label, uint32_t Edge);
  /// False if following the edge can lead to nothing new.
  bool gains(uint32_t Label, uint32_t Edge) const;
  void run(unsigned LastStage = None - 1);

  /// That of the label that next() would give; None if there is none.
  unsigned stage() const { return Queue.empty() ? None : Queue[0] >> 50; }
  /// None if that label has been beaten since it was offered.
  uint32_t next();

  /// True for a label in shared code that still knows its owner. It is followed
  /// only to find the way back, since its twin with no owner does the rest.
  bool isVisitor(const RouteLabel &Label) const {
    return Label.Owner > Stranger &&
           Label.Owner != Map.Contexts[Map.contextOf(Label)].Component;
  }

  const RouteLabel &label(uint32_t Id) const {
    return Id < FirstOwn ? Map.label(Id) : Labels[Id - FirstOwn];
  }
  /// This ends the search.
  std::vector<RouteLabel> takeOwnLabels() { return std::move(Labels); }
  using LabelList = llvm::SmallVector<uint32_t, 16>;
  /// Those that no other beats.
  LabelList labelsAt(ContextId Id) const;
  LabelList visitorsAt(ContextId Id) const;
  /// In the order of their owners, as Arrivals keeps them.
  LabelList sortedVisitorsAt(ContextId Id) const;
  /// Both kinds at the start of an edge, or just None for an Entry edge.
  LabelList labelsBefore(uint32_t Edge) const;
  /// Whether one of \p Others, in the same context, leads wherever the label
  /// does. For a process, it may cost more.
  bool isCovered(uint32_t Label, const LabelList &Others) const;
  /// The contexts that have been offered a label and took it.
  std::vector<ContextId> entered() const;

private:
  /// What labels are compared by, copied so that a context's lie side by side.
  struct Rival {
    SyscallGroupSet Groups;
    uint32_t Label;
    /// Its syscall, where a filter may yet tell one from another.
    Symbol Screen;
    uint16_t Cost;
    ComponentId Owner;
    Needs Asks;
    Actor Who : 4;
    uint8_t Doubts : 4, Limits;

    bool beats(const Rival &Other) const;
    /// For asking whether another leads as far.
    Rival atAnyCost() const;
  };
  /// The visitors of one owner, actor and screen that a context has had.
  struct Visit {
    std::pair<uint32_t, Symbol> Key;
    /// A bit for each Needs.
    uint16_t Seen = 0;
  };
  struct Place {
    ContextId Id;
    bool IsEntered = false;
    std::vector<Rival> Kept;
    std::vector<uint32_t> Visitors;
    /// Sorted by key. One table for all contexts would take gigabytes.
    std::vector<Visit> Visits;
  };

  Rival rivalOf(const RouteLabel &Label, bool IsInCore) const;
  bool isInCore(ContextId Id) const {
    return Map.Components[Map.Contexts[Id].Component].IsCore;
  }
  LabelList inheritedFrom(Range Rows) const;
  Place &placeOf(ContextId Id);
  /// Notes a visitor. False if one as good has been there.
  bool isFirstVisit(const RouteLabel &Label, Place &At) const;
  void offerVisitor(const RouteLabel &Label);
  uint32_t enqueue(const RouteLabel &Label, Place &At);

  uint32_t FirstOwn;
  std::vector<RouteLabel> Labels;
  /// By context: its row in Places plus 1, or 0.
  std::vector<uint32_t> PlaceOf;
  std::deque<Place> Places;
  /// A heap of (priority, label).
  std::vector<uint64_t> Queue;
};

} // namespace kreach
