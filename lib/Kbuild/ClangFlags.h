// From a GCC or Clang command to one that Clang can parse with.
#pragma once

#include "RawCommand.h"

namespace kreach {

/// The index of the compiler among \p Words, past ccache and its like.
size_t compilerIndex(const std::vector<std::string> &Words);

/// "aarch64-linux-gnu-" for aarch64-linux-gnu-gcc-12; empty for a native tool.
/// The tool's directory is kept.
std::string crossPrefix(const std::string &Tool);

/// The directory under arch/ that the command builds for; empty if it gives no
/// sign.
std::string archOf(const RawCommand &Command);

/// "clang", the target, and those flags that change what the source means. The
/// rest are about code generation, warnings or output.
std::vector<std::string> clangFlags(const RawCommand &Command,
                                    std::string_view Arch);

} // namespace kreach
