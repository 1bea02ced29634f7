// The cheapest ways to every context, for each actor and each level of need.
#pragma once

#include "Routes.h"
#include <llvm/ADT/STLExtras.h>

namespace kreach {

/// The label that an edge leads to from \p From, if that actor can take it. For
/// an Entry edge, \p From is a default label. Parent is left to the caller.
std::optional<RouteLabel> advance(const Routes &Map, const RouteLabel &From,
                                  uint32_t Edge);

/// The order in which paths are shown.
bool isBetterPath(const RouteLabel &First, const RouteLabel &Second);

/// Folds labels into the answer for the function that they reach.
Access summarise(std::span<const RouteLabel> Labels);

class Search {
public:
  explicit Search(const Routes &Map) : Map(Map), Kept(Map.Contexts.size()) {}

  /// Keeps a label that is only ever a Parent.
  uint32_t remember(const RouteLabel &Label);
  void offer(const RouteLabel &Label);
  void run();

  const std::vector<RouteLabel> &labels() const { return Labels; }
  /// Those that no other beats.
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
    Needs Asks;
    Actor Who;

    bool beats(const Rival &Other) const;
  };

  const Routes &Map;
  std::vector<RouteLabel> Labels;
  std::vector<std::vector<Rival>> Kept;
  /// A heap of (priority, label).
  std::vector<uint64_t> Queue;
};

} // namespace kreach
