// Chats to fine-tune a language model on, split by date. Nothing in a training
// file is dated on or after the split.
#pragma once

#include "kreach/Advise/Advice.h"

namespace kreach {

/// A bug whose report, its day and the fixed functions are known.
struct SolvedBug {
  Lifecycle Life;
  CrashReport Report;

  /// The fix's patterns, less "other".
  std::vector<std::string> kindsOfFix() const;
};

struct CorpusSplit {
  /// Empty if the history has no solved bug.
  std::string Day;
  /// By date. A bug is in neither if it was reported before the day and fixed
  /// after it, or if it was reported later and has a training bug's fix.
  std::vector<SolvedBug> Train, Test;
};

/// \p All needs HistoryDetail::Texts. An empty \p Day holds out the last tenth.
CorpusSplit splitCorpus(const std::vector<Lifecycle> &All, std::string Day);

/// The lines of two JSON Lines files.
struct ChatFiles {
  std::vector<std::string> Train, Test;
};

/// Each bug is asked as `advise` would have asked on the day of its report.
/// \p Kernel may be null, and the sites are then the report's frames.
ChatFiles diagnosisChats(const CorpusSplit &Bugs, const History &Past,
                         const Index *Kernel, const AdviceWeights &Weights);

/// From a patch to what its reviewers said against it.
ChatFiles critiqueChats(const std::vector<Lifecycle> &All,
                        const std::string &Split);
/// From a patch and its feedback to the next version.
ChatFiles revisionChats(const std::vector<Lifecycle> &All,
                        const std::string &Split);

} // namespace kreach
