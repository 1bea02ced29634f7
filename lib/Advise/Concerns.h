// Which reasons for a revision a first patch is likely to meet.
#pragma once

#include "kreach/Advise/Advice.h"

namespace kreach {

/// A first version, and a second that has known reasons.
struct Revised {
  const Lifecycle *Life;
  const PatchVersion *First, *Second;
};

/// Those whose second version is dated before the day.
std::vector<Revised> revisedPatches(const BugMemory &Past,
                                    std::string_view Before);

/// How often each reason was met before the day. A short history gives about
/// the shares of \p Start.
std::map<std::string, double> sharesOfReasons(const AdviceWeights &Start,
                                              const BugMemory &Past,
                                              std::string_view Before);

/// \p Patch may be null in both.
std::vector<Concern> likelyConcerns(const AdviceWeights &Weights,
                                    const BugMemory &Past, const SyzbotBug &Bug,
                                    const PatchVersion *Patch,
                                    std::string_view Before);
/// What reviewers said against patches, those most like \p Patch first.
std::vector<PastObjection> objectionsToLike(const BugMemory &Past,
                                            const SyzbotBug &Bug,
                                            const PatchVersion *Patch,
                                            std::string_view Before);

} // namespace kreach
