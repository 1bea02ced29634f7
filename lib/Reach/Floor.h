#pragma once

#include "Routes.h"

namespace kreach {

/// By context: the least privilege that is proven on any way there from a
/// process, whatever its doubts. It uses nothing that a survey only finds
/// likely.
std::vector<uint8_t> floorsOf(const Routes &Map);

} // namespace kreach
