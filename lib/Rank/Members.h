#pragma once

#include "kreach/Rank/Unit.h"
#include "kreach/Signal/Signals.h"

namespace kreach {

class Reachability;

/// What to read with a function: its nearest caller, and the teardown and free
/// paths, in its own directory, of the fields that it uses.
std::vector<UnitMember> membersOf(const Signals &Found,
                                  const Reachability &Reach, FunctionId Anchor);

} // namespace kreach
