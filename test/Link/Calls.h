#pragma once

#include "TinyKernel.h"
#include <set>

namespace kreach::test {

using Names = std::set<std::string>;

/// What the only function named \p Caller calls in one way.
inline Names targetsOf(const Program &Linked, std::string_view Caller,
                       CallKind Kind = CallKind::Indirect) {
  Graph Calls = Linked.graph();
  Names Found;
  for (const CallSite &Site : Calls.sitesIn(functionNamed(Linked, Caller)))
    for (FunctionId Callee : Calls.calleesOf(Site))
      if (Site.Kind == Kind)
        Found.emplace(Calls.name(Callee));
  return Found;
}

} // namespace kreach::test
