#pragma once

#include "RawCommand.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

/// Picks the kernel's own files out of \p Commands and fills in the rest of the
/// build. \p State takes a header that some configs need.
KernelBuild assembleBuild(std::vector<RawCommand> Commands,
                          const fs::path &SourceRoot,
                          const fs::path &ObjectRoot, const fs::path &State);

/// Adds the files of \p More to \p Build, in place of any of the same name.
void addFiles(KernelBuild &Build, const KernelBuild &More);

/// The Rust crates that \p Config builds, for a build whose records name none.
std::vector<std::string> rustFilesByMakefiles(const KernelBuild &Build,
                                              const DotConfig &Config);

} // namespace kreach
