// Every analysis has a bound on its work. Where one is met, the answer may lack
// a gate or a warning, so that is recorded and shown.
#pragma once

#include "kreach/Graph/Graph.h"
#include <mutex>
#include <set>

namespace kreach::flow {

enum class Budget : uint32_t {
  // These bear on who reaches a function.
  GatePasses,
  Gates,
  HelperDepth,
  Contexts,
  // These bear on its warnings.
  Passes,
  Paths,
  Locks,
  UntrustedPlaces,
};

inline bool bearsOnGates(Budget Which) { return Which < Budget::Passes; }
/// Such as "paths".
std::string_view nameOf(Budget Which);
/// What ran out and what may be missing, as a clause.
std::string_view explain(Budget Which);

struct ExhaustedBudget {
  FunctionId In = None;
  Budget Which = Budget::Passes;

  auto operator<=>(const ExhaustedBudget &) const = default;
};

/// Any thread may add to it.
class BudgetLog {
public:
  void note(FunctionId In, Budget Which);
  /// Sorted by function.
  std::vector<ExhaustedBudget> rows() const { return {All.begin(), All.end()}; }

private:
  std::mutex Guard;
  std::set<ExhaustedBudget> All;
};

} // namespace kreach::flow
