#pragma once

#include "kreach/Support/Files.h"

namespace kreach {

/// True if the tree was configured in place, which makes kbuild refuse O=.
bool isConfiguredInPlace(const fs::path &Source);

/// Makes \p Mirror look like \p Source after `make mrproper`, out of symbolic
/// links.
void mirrorCleanTree(const fs::path &Source, const fs::path &Mirror);

} // namespace kreach
