// Modules that are built outside the kernel's own build, with `make M=`.
#pragma once

#include "RawCommand.h"
#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

/// The build directory of the kernel that the module in \p Module was compiled
/// against by \p Command. Before Linux 6.13 the command ran there, and a .cmd
/// file does not say where that was. Throws InputError if it cannot be told.
fs::path findKernelOfModule(const fs::path &Module, const RawCommand &Command);

/// The directories that hold those files of \p Build that are outside its
/// roots. \p Here is the directory that the user named.
std::vector<fs::path> moduleRootsOf(const KernelBuild &Build,
                                    const fs::path &Here);

} // namespace kreach
