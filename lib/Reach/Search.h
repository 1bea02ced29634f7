// Dijkstra's search with several labels to a context: the cheapest ways there
// for each actor and each level of need. Credible paths come before doubtful
// ones, and those that ask less before those that ask more.
#pragma once

#include "Step.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>

namespace kreach {

/// The order in which labels are settled, apart from their cost.
inline unsigned stageOf(unsigned Doubts, Level Highest) {
  return 3 * Doubts + unsigned(Highest);
}

class Search {
public:
  explicit Search(const Routes &Map) : Map(Map), Kept(Map.Contexts.size()) {}

  /// Keeps a label that is only ever a Parent.
  uint32_t remember(const RouteLabel &Label);
  void offer(const RouteLabel &Label);
  /// Offers what an edge makes of a label, or of None if it is an Entry edge.
  void follow(uint32_t Label, uint32_t Edge);
  /// False if following the edge can lead to nothing new.
  bool gains(uint32_t Label, uint32_t Edge) const;
  void run();

  /// That of the label that next() would give; None if there is none.
  unsigned stage() const { return Queue.empty() ? None : Queue[0] >> 49; }
  /// None if that label has been beaten since it was offered.
  uint32_t next();

  /// True for a label in shared code that still knows its owner. It is followed
  /// only to find the way back, since its twin with no owner does the rest.
  bool isVisitor(const RouteLabel &Label) const {
    return Label.Owner > Stranger &&
           Label.Owner != Map.Contexts[Map.Edges[Label.Edge].To].Component;
  }

  const std::vector<RouteLabel> &labels() const { return Labels; }
  /// Those that no other beats, without visitors.
  auto labelsAt(ContextId Id) const {
    return llvm::map_range(Kept[Id],
                           [](const Rival &One) { return One.Label; });
  }

private:
  /// What labels are compared by, copied so that a context's lie side by side.
  struct Rival {
    SyscallGroupSet Groups;
    uint32_t Label;
    uint16_t Cost;
    ComponentId Owner;
    Needs Asks;
    Actor Who;
    uint8_t Doubts, Limits;

    Rival(const RouteLabel &Of, bool IsInCore);
    bool beats(const Rival &Other) const;
  };

  void offerVisitor(const RouteLabel &Label);
  void enqueue(uint32_t Id);

  const Routes &Map;
  std::vector<RouteLabel> Labels;
  std::vector<std::vector<Rival>> Kept;
  /// By context, owner and actor: a bit for each Needs that has been there.
  llvm::DenseMap<uint64_t, uint16_t> Visited;
  /// A heap of (priority, label).
  std::vector<uint64_t> Queue;
};

} // namespace kreach
