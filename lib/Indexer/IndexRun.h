#pragma once

#include "kreach/Indexer/Indexer.h"

namespace kreach {

/// One pass from commands to the index, for the holder of its lock. If it meets
/// a damaged file in the cache, it removes that and throws DamagedFile.
IndexReport runIndexer(const IndexLayout &Layout, const IndexOptions &Options);

} // namespace kreach
