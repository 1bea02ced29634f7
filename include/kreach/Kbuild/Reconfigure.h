// What the kernel's own Kconfig makes of a config with more options on.
#pragma once

#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Kbuild/SourceConditions.h"

namespace kreach {

struct Reconfigured {
  DotConfig Config;
  /// The text of include/generated/autoconf.h for it.
  std::string Header;
};

/// Runs `make olddefconfig` below \p StateDirectory, which takes seconds. The
/// Kconfig files of \p Overlay count. Throws Failure if it cannot be run.
Reconfigured reconfigure(const KernelBuild &Build,
                         const std::vector<std::string> &Options,
                         const TreeOverlay &Overlay,
                         const fs::path &StateDirectory);

} // namespace kreach
