// Commands and generated headers for a kernel that has not been built.
#pragma once

#include "ConfigChoice.h"
#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

/// Runs kbuild below \p State, unless nothing that it read last time has
/// changed. The commands run in RecordingMake::objectRoot(State).
KernelBuild deriveBuild(const fs::path &Source, const ConfigChoice &Choice,
                        const fs::path &State, unsigned Jobs);

} // namespace kreach
