#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Rank/ReviewUnit.h"

namespace kreach {

class Reachability;

/// What to read with a function: its nearest caller, and the teardown and free
/// paths, in its own directory, of the fields that it uses.
std::vector<ReviewMember>
membersOf(const Signals &Found, const Reachability &Reach, FunctionId Anchor);

} // namespace kreach
