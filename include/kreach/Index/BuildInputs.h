#pragma once

#include "kreach/Index/Origin.h"

namespace kreach {

/// The files that the index was made from, as absolute paths: C files, all that
/// they include, makefiles and the config.
std::vector<fs::path> inputsOf(const IndexLayout &Layout);

} // namespace kreach
