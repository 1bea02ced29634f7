#pragma once

#include "Routes.h"

namespace kreach {

/// The gates within a function that stand before nearly all of its work, in one
/// of its contexts.
std::vector<Gate> innerGates(const Routes &Map, const Context &In);

} // namespace kreach
