#pragma once

#include "Sides.h"
#include "kreach/Triage/Security.h"

namespace kreach {

/// The warnings that only one side has. A warning that moves, or whose line is
/// edited, is the same warning.
std::vector<SecurityFinding> compareWarnings(const ParsedChange &Parsed,
                                             const AnalysedChange &Sides);

} // namespace kreach
