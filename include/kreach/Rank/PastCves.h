// The kernel CNA's records, as far as they say where bugs have been.
#pragma once

#include "kreach/CveRecords/CveRecord.h"

namespace kreach {

using PastCve = CveRecord;

/// The published records that name a file, oldest first. One that cannot be
/// read is skipped with a warning. Throws InputError if there is none.
std::vector<PastCve> loadPastCves(const fs::path &Directory);

} // namespace kreach
