// Many whole functions in one prompt, less their comments, each with its actor
// and its warnings, and with the sizes that they depend on. The prompt is
// profiles/prompts/sweep.md.
#pragma once

#include "kreach/Bundle/Bundle.h"
#include "kreach/Rank/Ranking.h"

namespace kreach {

struct SweepBundle {
  /// In the order of the text.
  std::vector<FunctionId> Functions;
  std::string Text;
  size_t Tokens = 0;
};

struct SweepPlan {
  /// In reading order: those with the best functions come first.
  std::vector<SweepBundle> Bundles;
  /// Functions that ranked high enough, and that no prompt has room for.
  std::vector<FunctionId> TooLong;
};

/// Packs as many of the best functions of \p Ranked as \p Tokens pay for into
/// prompts of at most Options.Budget each. A prompt holds one file's functions,
/// and then those of the files beside it. Throws InputError if not one fits.
SweepPlan planSweep(const Index &Kernel, std::span<const RankedFunction> Ranked,
                    size_t Tokens, const BundleOptions &Options);

/// The prompt of these functions, whatever its size. Its answer is to repeat
/// \p Number.
SweepBundle makeSweepBundle(const Index &Kernel,
                            std::span<const FunctionId> Functions,
                            unsigned Number, const fs::path &Templates);

} // namespace kreach
