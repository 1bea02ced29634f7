// The order of attackers.
#pragma once

#include "kreach/Cve/Assessment.h"

namespace kreach {

/// Empty if no credible path carries anyone's input.
std::optional<Attacker> worstAttackerOf(const Access &Summary);
CveExposure exposureOf(const Access &Summary);

} // namespace kreach
