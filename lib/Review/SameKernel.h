#pragma once

#include "kreach/Review/KeptSource.h"
#include "kreach/Review/Manifest.h"

namespace kreach {

class Index;

/// Throws InputError unless \p Kernel is what the review is about: its own
/// tree, however edited; that tree in a new place; or an exact copy. \p Sources
/// reads the tree of \p Kernel.
void requireSameKernel(const Session &Home, const Index &Kernel,
                       KeptSource &Sources);

} // namespace kreach
