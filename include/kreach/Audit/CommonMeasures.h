// Measures against bugs that may lie in any of several functions.
#pragma once

#include "kreach/Audit/Mitigation.h"

namespace kreach {

struct CommonMeasure {
  /// With no Result.
  Measure Made;
  /// The bugs that it closes, given the measures before it, by their position.
  std::vector<size_t> Closes;
};

enum class Effort : uint8_t {
  /// Only measures whose effect the index holds: a rule for the module that
  /// holds the code, and forbidding user namespaces.
  NoSearch,
  /// Also those that the most paths rest on, at the cost of one search each.
  Search,
};

/// Up to \p Most measures, each the one that closes the most bugs that are
/// left. Each of \p Bugs is a list of functions, all of which must be closed to
/// unprivileged users, the network, devices and guests.
std::vector<CommonMeasure>
commonMeasures(const Index &Kernel,
               std::span<const std::vector<FunctionId>> Bugs, size_t Most,
               Effort How);

/// As mitigate for \p Lead, but a measure closes it only if it closes \p Others
/// too.
Mitigation mitigateAll(const Index &Kernel, FunctionId Lead,
                       std::span<const FunctionId> Others,
                       std::optional<Attacker> As);

} // namespace kreach
