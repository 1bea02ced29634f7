// The end of the paths that a query asks for: a function, or one line of it.
#pragma once

#include "Routes.h"
#include <map>

namespace kreach {

class Targets {
public:
  /// \p Line is 0 for the function as a whole.
  Targets(const Routes &Map, const Graph &Calls, FunctionId Id, uint32_t Line);

  /// Those in which the line is live.
  std::vector<ContextId> contexts() const;
  /// A label in one of those, with what the line's own gates ask.
  RouteLabel atLine(RouteLabel End) const;
  uint8_t floor() const;
  /// \p Steps end in one of the contexts.
  Path describe(std::span<const RouteLabel> Steps) const;

private:
  GateSetId gatesAtLine(const Context &In) const;

  const Routes &Map;
  const Graph &Calls;
  uint32_t Line;
  std::map<ContextId, GateSetId> Gates;
};

} // namespace kreach
