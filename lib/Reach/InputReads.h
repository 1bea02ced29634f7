// Input that no caller brings: a function fetches it, from a kernel socket, a
// guest's ring or a device. That function has the sender as its actor from the
// read on, and so do the callers that get the bytes from it.
#pragma once

#include "Components.h"

namespace kreach {

struct InputReader {
  FunctionId Function;
  const model::InputRead *Rule;
  /// The nodes at which the input arrives.
  std::vector<NodeId> Reads;
};

std::vector<InputReader> findInputReaders(RoutePool &Pool,
                                          const Components &Parts);

} // namespace kreach
