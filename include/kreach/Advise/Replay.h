// Measures advice on the history itself. Each bug is advised with only what is
// dated before it.
#pragma once

#include "kreach/Advise/Advice.h"

namespace kreach {

struct SiteFigures {
  /// The bugs with a fixed function that this index holds.
  size_t Bugs = 0;
  /// How many have one among the first five sites.
  size_t StackOrder = 0, NoHistory = 0, Retrieval = 0, Everything = 0;
};

/// Counts over all pairs of a patch and a reason.
struct Agreement {
  size_t Named = 0, Actual = 0, Both = 0;

  void add(const std::vector<std::string> &Said,
           const std::vector<std::string> &Met);
  double precision() const { return Named ? double(Both) / Named : 0; }
  double recall() const { return Actual ? double(Both) / Actual : 0; }
  double f1() const { return Both ? 2.0 * Both / (Named + Actual) : 0; }
};

struct ConcernFigures {
  /// First versions whose second has a known reason.
  size_t Patches = 0;
  Agreement Advised;
  /// Always naming the commonest reasons so far: as many as score best.
  Agreement Commonest;
  size_t CommonestCount = 0;
};

/// Over the bugs reported from the day \p Since on.
SiteFigures replaySites(Advisor &Taught, const History &Past,
                        const AdviceWeights &Start, std::string_view Since);
/// Over the patches posted from that day on.
ConcernFigures replayConcerns(Advisor &Taught, std::string_view Since);

} // namespace kreach
