// The kernel's architectures, and the Clang target that reads each.
#pragma once

#include <string>

namespace kreach {

/// The directory under arch/ for a value of ARCH, such as "i386", or for a
/// target triple; empty if Clang has no target for it.
std::string_view archDirectoryOf(std::string_view Name);

/// Throws InputError if Clang has no target for this directory or ARCH.
void requireKnownArch(std::string_view Arch);

/// The triple that the kernel itself gives Clang, with the word size and byte
/// order of \p Stated. Its vendor and C library mean nothing to a kernel, and
/// Clang refuses those that it does not know. Empty for an unknown \p Arch.
std::string clangTriple(std::string_view Arch, std::string_view Stated);

} // namespace kreach
