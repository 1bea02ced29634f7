// The regular expressions of a profile, matched against a function's lines with
// their comments blanked.
#pragma once

#include "kreach/Index/Index.h"
#include "kreach/Rank/Profile.h"

namespace kreach {

struct PatternHit {
  const LinePattern *Pattern = nullptr;
  unsigned Line = 0;
};

class PatternMatcher {
public:
  /// Throws InputError for a pattern that is malformed.
  PatternMatcher(const Index &Kernel, const Profile &Chosen);
  ~PatternMatcher();

  /// The heaviest hits, up to the profile's limit, by line. Throws InputError
  /// for a pattern that backtracks without end.
  std::vector<PatternHit> hitsIn(FunctionId Id) const;

private:
  struct Compiled;
  const Index &Kernel;
  unsigned MaxHits;
  std::unique_ptr<Compiled> Set;
};

} // namespace kreach
