// A frame as kernels, their scripts and debuggers write it.
#pragma once

#include "kreach/Crash/CrashReport.h"

namespace kreach {

/// The frame that \p Line names, whatever it means in its report.
std::optional<Frame> parseFrame(std::string_view Line);
/// As parseFrame finds one, but quicker.
bool holdsFrame(std::string_view Line);

/// True if \p Line is the rest of a frame that was wrapped after \p Before.
bool continuesFrame(std::string_view Before, std::string_view Line);

} // namespace kreach
