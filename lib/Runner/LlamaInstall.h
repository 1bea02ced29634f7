// Finding llama.cpp's server, and installing it for the user if there is none.
#pragma once

#include "kreach/Support/Files.h"

namespace kreach {

/// llama-server from $PATH, or else kreach's own copy from conda-forge, which
/// the first call installs. Throws Failure if that cannot be done.
fs::path findOrInstallLlamaServer();

} // namespace kreach
