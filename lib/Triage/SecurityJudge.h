// The security findings of a change.
#pragma once

#include "Sides.h"
#include "kreach/Triage/Security.h"

namespace kreach {

/// Analyses the two sides at once.
AnalysedChange analyseSides(const ParsedChange &Parsed);

/// The unparsed C files that a changed function's callers are in, if it now
/// means something else to them, and those of checks that are called or no
/// longer called. The nearest to the change come first.
std::vector<std::string> affectedUnits(const ParsedChange &Parsed,
                                       const AnalysedChange &Sides);

/// Adds the findings, and what could not be compared.
void judgeSecurity(const ParsedChange &Parsed, const AnalysedChange &Sides,
                   SecurityReport &Into);

} // namespace kreach
