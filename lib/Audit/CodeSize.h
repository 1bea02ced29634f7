#pragma once

#include "kreach/Graph/Graph.h"

namespace kreach {

inline size_t linesOf(const Function &Row) {
  return Row.EndLine - std::min(Row.Line, Row.EndLine) + 1;
}

} // namespace kreach
