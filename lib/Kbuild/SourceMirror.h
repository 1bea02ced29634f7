#pragma once

#include "kreach/Kbuild/SourceConditions.h"

namespace kreach {

/// True if the tree was configured in place, which makes kbuild refuse O=.
bool isConfiguredInPlace(const fs::path &Source);

/// Makes \p Mirror look like \p Source after `make mrproper`, out of symbolic
/// links, with the files of \p Overlay in place of the tree's.
void mirrorCleanTree(const fs::path &Source, const fs::path &Mirror,
                     const TreeOverlay &Overlay);

} // namespace kreach
