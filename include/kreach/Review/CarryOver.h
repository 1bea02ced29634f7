// What a new scan keeps of an earlier review: the verdicts and the sweeps on
// code that has not changed.
#pragma once

#include "kreach/Review/State.h"

namespace kreach {

class CarryOver {
public:
  /// A unit is kept if the functions that its verdicts are about and the lines
  /// that they cite have the same text in \p Kernel. One without a finding must
  /// also be open to no new attacker. Throws InputError if \p Earlier is no
  /// review.
  CarryOver(const fs::path &Earlier, const Index &Kernel);

  /// True if the function has a verdict that is kept, or \p ForSweep, if it was
  /// swept.
  bool settles(const std::string &File, const std::string &Function,
               bool ForSweep) const;
  size_t keptUnits() const { return Ranks.size(); }
  /// Those with a verdict that no longer holds.
  size_t changedUnits() const { return ChangedUnits; }
  /// For Manifest::SweptEarlier.
  const std::vector<SweptFunction> &swept() const { return Swept; }

  /// Gives a review that has no state yet the kept units, after its own.
  void writeInto(const Session &Later) const;

private:
  void copyFile(const Session &Later, std::string &Name) const;

  Session Home;
  ReviewState State;
  std::vector<unsigned> Ranks;
  size_t ChangedUnits = 0;
  std::vector<SweptFunction> Swept;
  std::set<std::string> Judged, SweptTargets;
};

} // namespace kreach
