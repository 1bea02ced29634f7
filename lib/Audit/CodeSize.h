#pragma once

#include "kreach/Graph/Graph.h"

namespace kreach {

inline size_t linesOf(const Function &Row) {
  return Row.EndLine - std::min(Row.Line, Row.EndLine) + 1;
}

/// Calls \p Visit with the first variant of each function.
template <typename Visitor>
void forEachFunction(const Graph &Calls, Visitor Visit) {
  for (FunctionId Id = 0; Id < Calls.Functions.size();
       Id = Calls.variantsOf(Id).end())
    Visit(Id);
}

} // namespace kreach
