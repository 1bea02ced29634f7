// The table of who reads, writes and frees each field, and under which locks.
#pragma once

#include "Locks.h"
#include "Ownership.h"

namespace kreach::detect {

/// Fills Uses, Fields and Touched. Returns the lock set of each row of Uses.
std::vector<LockSetId> findFieldUses(const Analysis &Whole, Locks &Held,
                                     const Ownership &Owners,
                                     SignalTables<Vector> &Into);

/// Fills each function's Traits. It reads Uses.
void findTraits(const Analysis &Whole, SignalTables<Vector> &Into);

} // namespace kreach::detect
