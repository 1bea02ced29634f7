// Explains why Kconfig turned off options that the user's config has on.
#pragma once

#include "kreach/Kbuild/DotConfig.h"

namespace kreach {

/// Warns of the causes that cost the most options, and writes every option with
/// its reason to a file in \p State. Does nothing if none was lost.
void reportLostOptions(const DotConfig &Asked, const DotConfig &Got,
                       const fs::path &Source, const fs::path &State);

} // namespace kreach
