// Hot paths: code that every program runs, so that covering it shows nothing.
#pragma once

#include "Rules.h"

namespace kreach {

class HotPaths {
public:
  HotPaths(const Index &Kernel, const TriageRules &Rules);

  bool isHot(FunctionId Id) const;

private:
  bool servesManySyscalls(FunctionId Id) const;
  bool liesJustBelow(FunctionId Root, unsigned Depth, FunctionId Id) const;
  /// \p Id and its callers up to \p Depth calls away, by the sites that pass.
  std::vector<FunctionId>
  callersWithin(FunctionId Id, unsigned Depth,
                const std::function<bool(const CallSite &)> &Follows) const;

  const Index &Kernel;
  const Graph &Calls;
  size_t Syscalls = 0;
  /// What runs whatever a program does, with how many calls down that holds,
  /// and the pointers to follow from there.
  std::vector<std::pair<FunctionId, unsigned>> Roots;
  std::vector<std::string> Slots;
};

} // namespace kreach
