// Scores language models beside kreach and beside guesses, on the bugs that the
// corpus holds out. Each bug is asked with only what is dated before it.
#pragma once

#include "kreach/Advise/Corpus.h"
#include "kreach/Advise/Replay.h"
#include "kreach/Runner/Runner.h"

namespace kreach {

struct ComparedLlm {
  std::string Name;
  std::unique_ptr<Runner> Served;
};

/// What an adviser says of one bug.
struct Prediction {
  /// From a model: in the schema, with a function that checkDiagnosis keeps.
  bool IsValid = false;
  std::vector<std::string> Functions;
  std::string Fix;
  std::vector<std::string> Concerns;
};

struct ComparisonRow {
  std::string Name;
  /// Counts of bugs.
  size_t Valid = 0, First = 0, FirstFive = 0, Kind = 0;
  Agreement Concerns;
  /// In the order of CorpusSplit::Test.
  std::vector<Prediction> Answers;
};

struct Comparison {
  /// All the bugs, those whose fix has a kind, and those that met concerns.
  size_t Bugs = 0, WithKind = 0, WithConcerns = 0;
  std::vector<ComparisonRow> Rows;
};

/// Throws Failure if a server stops answering, since that is not the model's
/// fault. \p Timeout is for one answer.
Comparison compareAdvisers(const CorpusSplit &Bugs, const History &Past,
                           const Index &Kernel, const AdviceWeights &Weights,
                           std::span<const ComparedLlm> Llms,
                           std::chrono::milliseconds Timeout);

} // namespace kreach
