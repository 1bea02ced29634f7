#pragma once

#include "TinyKernel.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

/// Two subsystems, indexed once for all the tests that only read them.
const TinyKernel &smallKernel();

/// `export ranking`, as scores by function.
Json scoresOf(std::vector<std::string> Options = {});

/// Writes a file beside the kernel, and returns its path.
std::string saved(const std::string &Name, const std::string &Text);

} // namespace kreach::test
