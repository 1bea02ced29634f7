#pragma once

#include "Routes.h"

namespace kreach {

/// The gates within a function that stand before nearly all of its work, in one
/// of its contexts.
std::vector<GateId> innerGates(const Routes &Map, const Context &In);

/// What a gate asks of the caller, where user namespaces may not be had.
Level privilegeAt(const Routes &Map, GateId Id);

} // namespace kreach
