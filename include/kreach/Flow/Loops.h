// Loops and their counters.
#pragma once

#include "kreach/Facts/Body.h"

namespace kreach::flow {

/// The nodes of the innermost loop around \p At; empty if there is none. A
/// loop's blocks follow each other, as its lines do.
Table<Node> loopAround(const Body &Code, NodeId At);

/// True for `x = x + 1` and its like.
bool advancesByConstant(const Body &Code, const Node &At);

} // namespace kreach::flow
