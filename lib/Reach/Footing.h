// All that a path rests on: its own steps, and the paths that provide what
// those need.
#pragma once

#include "Routes.h"
#include "kreach/Reach/Trial.h"

namespace kreach {

/// The nearest to the path's end come first.
struct Footing {
  /// With \p IsWhole, it includes what the core provides in many ways.
  Footing(const Routes &Map, std::span<const RouteLabel> Path, bool IsWhole);

  /// What an administrator could take away from it.
  std::vector<Lever> levers(const Routes &Map, const Graph &Calls) const;
  /// What the Limits of \p Limited say against it, a clause each.
  std::vector<std::string> objections(const Routes &Limited) const;

  /// Each edge with the label before it, or with its own if it is the first.
  std::vector<std::pair<RouteLabel, uint32_t>> Steps;
  /// So many of those are the path's own.
  size_t OwnSteps = 0;
  std::vector<GateId> Gates;
  std::vector<PrerequisiteId> Prerequisites;
};

/// What the Limits of \p Limited say against the easiest paths to a function in
/// \p Default, if its answer has changed.
std::vector<std::string> objectionsTo(const Routes &Default,
                                      const Routes &Limited, const Graph &Calls,
                                      FunctionId Id);

} // namespace kreach
