#pragma once

#include "Sides.h"
#include "kreach/Triage/Security.h"

namespace kreach {

/// The handlers and functions that ask less, or more, after the change. A check
/// that only moves between a table, a caller and a callee changes nothing.
std::vector<SecurityFinding> compareGates(const ParsedChange &Parsed,
                                          const AnalysedChange &Sides);

} // namespace kreach
