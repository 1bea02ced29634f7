// Why a unit ranks where it does, in words.
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Rank/ReviewUnit.h"

namespace kreach {

/// The few things that add most to the score, the strongest first. Each is a
/// clause about the function, such as "it frees memory".
std::vector<std::string> reasonsFor(const ReviewUnit &Target,
                                    Table<Signal> Hits);

} // namespace kreach
