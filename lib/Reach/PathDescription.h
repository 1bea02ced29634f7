#pragma once

#include "Routes.h"

namespace kreach {

/// The steps, gates and doubts of the path that has these labels, one for each
/// edge. It ends at \p Line, if that is set, which the gates \p AtLine guard.
Path describePath(const Routes &Map, const Graph &Calls,
                  std::span<const RouteLabel> Labels, GateSetId AtLine,
                  uint32_t Line);

} // namespace kreach
