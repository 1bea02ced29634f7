#pragma once

#include "kreach/Indexer/Indexer.h"

namespace kreach {

/// The text of IndexLayout::options, which rememberedOptions reads.
std::string encodeOptions(const IndexLayout &Layout,
                          const IndexOptions &Options);

} // namespace kreach
