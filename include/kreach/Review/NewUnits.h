// From the index and the ranking to what a manifest keeps of them.
#pragma once

#include "kreach/Bundle/Sweep.h"
#include "kreach/Review/Manifest.h"

namespace kreach {

Candidate candidateOf(const Index &Kernel, const ReviewUnit &From);
/// Without the digests, which createSession fills in.
SweepPrompt sweepPromptOf(const Index &Kernel, const SweepBundle &From);

/// What a local attacker needs to reach the function, and its other actors, in
/// the words of `--as`. Empty if it is not reachable.
std::vector<std::string> attackersOf(const Index &Kernel, FunctionId Id);
SurfaceTotals surfaceTotalsOf(const Index &Kernel);

} // namespace kreach
