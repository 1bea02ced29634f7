// The variables that tell kbuild which architecture and programs to use.
#pragma once

#include "kreach/Support/Files.h"
#include <map>

namespace kreach {

using MakeVariables = std::map<std::string, std::string>;

/// The variables of the user's environment that choose a build. KDIR is the
/// kernel of an external module, as most modules' makefiles call it.
constexpr const char *BuildVariables[] = {
    "ARCH",     "SUBARCH", "CROSS_COMPILE", "LLVM",
    "LLVM_IAS", "KCFLAGS", "KCPPFLAGS",     "KDIR"};

/// Those that earlier runs kept in \p State.
MakeVariables keptEnvironment(const fs::path &State);
void keepEnvironment(const MakeVariables &Environment, const fs::path &State);
/// \p Kept, changed by those that are set now. An empty value forgets one.
MakeVariables withEnvironment(MakeVariables Kept);

/// What the directory was configured with. Kconfig probes the compiler, so any
/// other would change the config.
MakeVariables configuredToolchain(const fs::path &Directory,
                                  const MakeVariables &Environment = {});

/// The compiler that \p Environment names if it is installed and suits \p Arch,
/// else Clang, else GCC. An empty \p Arch is the host's.
MakeVariables defaultToolchain(const std::string &Arch,
                               const MakeVariables &Environment);

/// Empty if it is not set.
std::string valueOf(const MakeVariables &Variables, const std::string &Name);

/// Throws InputError, naming the package, if a program is missing, or if
/// Clang cannot read the architecture.
void requirePrograms(const MakeVariables &Toolchain);

} // namespace kreach
