// Where this copy of kreach keeps its programs and data.
#pragma once

#include "kreach/Support/Files.h"

namespace kreach {

std::string_view version();

/// A program beside the running one, such as "kreach-extract".
fs::path siblingProgram(std::string_view Name);

/// The shipped profiles/ directory, or $KREACH_PROFILES.
fs::path profilesDirectory();

} // namespace kreach
