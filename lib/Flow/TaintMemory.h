// The runs of TaintFlow in the notes. A function runs several times as more
// reaches it, and an update goes through all those rounds again. But it takes a
// run's result from here if the function is not stale and was given the same.
#pragma once

#include "kreach/Flow/ProgramFlow.h"

namespace kreach::flow {

/// What one run over one function finds.
struct TaintResult : TaintSummary {
  struct Argument {
    FunctionId Callee;
    uint32_t Position;
    Taint What;
  };
  std::vector<Argument> Passed;
  /// By field.
  std::vector<std::pair<Symbol, Taint>> Stored;
};

/// What a run has asked about: what the function Of gives back if Field is 0,
/// and else what is stored in that field in the file Of.
struct TaintQuestion {
  uint32_t Of;
  Symbol Field;

  auto operator<=>(const TaintQuestion &) const = default;
  void renumber(const Renumbering &To) { Field ? To(Of, Field) : To.code(Of); }
};

struct TaintRun {
  std::vector<TaintQuestion> Asked;
  /// A hash of the parameters and of the answers.
  uint64_t Given = 0;
  TaintResult Found;
};

/// These are the same in every link.
uint64_t hashTaint(const Notes &Kept, uint64_t Seed, const Taint &What);
uint64_t hashTaints(const Notes &Kept, const TaintSummary &All);

/// By function.
using TaintRuns = std::vector<std::vector<TaintRun>>;
TaintRuns readTaintRuns(const Notes &Kept, size_t Functions);
void saveTaintRuns(const TaintRuns &Runs, Notes &Kept);

} // namespace kreach::flow
