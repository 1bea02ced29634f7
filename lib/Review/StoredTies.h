#pragma once

#include "kreach/Review/State.h"

namespace kreach {

/// For a verdict that was stored without them, works out the ties to its unit
/// from the wording of its claims. What those do not show stays unverified.
void inferTies(Ruling &Made, const Manifest &Units);

} // namespace kreach
