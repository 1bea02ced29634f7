// The variables that tell kbuild which architecture and programs to use.
#pragma once

#include "kreach/Support/Files.h"
#include <map>

namespace kreach {

using MakeVariables = std::map<std::string, std::string>;

/// What the directory was configured with. Kconfig probes the compiler, so any
/// other would change the config.
MakeVariables configuredToolchain(const fs::path &Directory);

/// Clang if it is installed, else GCC. An empty \p Arch is the host's.
MakeVariables defaultToolchain(const std::string &Arch);

/// Throws InputError, naming the package, if a program is missing.
void requirePrograms(const MakeVariables &Toolchain);

} // namespace kreach
