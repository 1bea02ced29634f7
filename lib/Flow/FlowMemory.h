// Each function's flow in the notes: what an update starts from, and compares
// its results with.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

class ProgramFlow::Memory {
public:
  explicit Memory(ProgramFlow &Flow);

  /// Takes over the earlier summary, less what the callers add to it.
  void recall(FunctionId Id);
  /// For a function that has just been summarised again. If that differs, its
  /// callers are stale, and so is whoever reads them.
  void compareSummary(FunctionId Id);
  /// Once all has been worked out. Returns each function's row in the table of
  /// distinct summaries.
  std::vector<uint32_t> compareAndSave();

private:
  struct StoredFunction {
    /// Of all that is known of it.
    uint64_t Hash = 0;
    uint64_t Summary = 0;
    Range Releases, LockStates;
  };
  struct StoredRelease {
    uint16_t How, Delayed;
    NodeId Call, Object;
  };

  Summary earlierSummary(FunctionId Id) const;

  ProgramFlow &Flow;
  Notes &Kept;
  Table<StoredFunction> Functions;
  std::vector<Summary> Summaries;
  Table<StoredRelease> Releases;
  Table<LockState> LockStates;
};

} // namespace kreach::flow
