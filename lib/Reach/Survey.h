// A search of the whole graph, in which an edge opens only once some path has
// provided what it needs. What that path took is added to the edge: as
// privilege if the table belongs to a handle (the caller made that socket), and
// otherwise as setup.
#pragma once

#include "Fallout.h"
#include "Search.h"

namespace kreach {

struct Survey {
  /// From nothing. Of the map's own survey, only the sizes count.
  static Survey of(const Routes &Map);
  /// The map's own survey, with what is damaged searched again. \p Change must
  /// be among the map's Limits.
  static Survey repair(const Routes &Map, const Restrictions &Change,
                       Fallout &Harm, const Extent &Wanted);

  /// The map that it was made of, with this in place of that map's survey.
  Routes over(Routes Map) const;
  /// Moves it into the draft that it was made of, less the labels on no path.
  void store(RouteDraft &Out) &&;

  /// As in Routes, where the first two are MoreLabels and MoreLabelIds.
  std::vector<RouteLabel> Labels;
  std::vector<uint32_t> LabelIds;
  std::vector<Arrivals> Arrived;
  std::vector<Terms> SetTerms;
  std::vector<Provider> Providers;

  /// The contexts that may have become harder or easier to reach.
  std::vector<ContextId> Changed;
  /// The prerequisites that have become easier, whose users are yet to gain.
  std::vector<PrerequisiteId> Outdated;
  /// A path to the goals that rests on root's setup may have been missed.
  bool IsPartial = false;
};

} // namespace kreach
