#pragma once

#include "RawCommand.h"
#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

/// Picks the kernel's own files out of \p Commands and fills in the rest of the
/// build. \p State takes a header that some GCC configs need.
KernelBuild assembleBuild(std::vector<RawCommand> Commands,
                          const fs::path &SourceRoot,
                          const fs::path &ObjectRoot, const fs::path &State);

} // namespace kreach
