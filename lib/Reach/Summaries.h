// A survey's labels, folded into one answer for each function and entry.
#pragma once

#include "Routes.h"

namespace kreach {

/// For all the variants of a function.
Access summariseFunction(const Routes &Map, const Graph &Calls, FunctionId Id);
/// By FunctionId.
std::vector<Access> summariseFunctions(const Routes &Map, const Graph &Calls);

/// The map's entries, each with who passes through it and what that takes.
std::vector<Entry> summariseEntries(const Routes &Map);

/// Makes \p Way say what the label does, unless it says something easier.
void noteArrival(Entry &Way, const RouteLabel &Label);

} // namespace kreach
