// One question for a reviewer, in any of a review's three stages.
#pragma once

#include "kreach/Review/KeptSource.h"
#include <set>

namespace kreach {

/// A sweep reads many functions and names suspects. An investigation gives a
/// verdict on one unit. A refutation tries to break one verdict.
enum class ReviewStage : uint8_t { Sweep, Investigate, Refute };
using StageSet = std::set<ReviewStage>;

/// In the order of the enum.
const std::vector<std::string> &stageNames();
inline std::string_view nameOf(ReviewStage Stage) {
  return stageNames()[size_t(Stage)];
}

struct Task {
  /// The unit's; 0 for a sweep.
  unsigned Rank = 0;
  /// The number of the follow-up; 0 if it is none.
  unsigned Depth = 0;
  std::string Target;
  /// What a follow-up is to settle; may be empty.
  std::string Question;
  /// The code that its prompt showed, or that its verdict is about.
  CodeVersion Code;
  ReviewStage Stage = ReviewStage::Investigate;
  /// The number of the sweep, or of the verdict that is to be refuted.
  unsigned Number = 0;
  /// What a sweep's prompt showed, if that is not what the scan saw.
  std::vector<CodeVersion> Swept;

  bool isSweep() const { return Stage == ReviewStage::Sweep; }
  bool isRefutation() const { return Stage == ReviewStage::Refute; }
  bool isInvestigation() const { return Stage == ReviewStage::Investigate; }
  /// True for the first question about a unit.
  bool isUnit() const { return isInvestigation() && !Depth; }

  /// True for the same task, and for a unit and its follow-ups, which are asked
  /// one after the other.
  bool inSeriesWith(const Task &Other) const {
    return Stage == Other.Stage && Rank == Other.Rank && Number == Other.Number;
  }
  bool sameAs(const Task &Other) const {
    return inSeriesWith(Other) && Depth == Other.Depth;
  }
  /// "sweep-2", "unit-3", "unit-3.1" for a follow-up, or "refute-7".
  std::string id() const;
  /// What its archived answers are named after.
  std::string archiveName() const { return isSweep() ? id() : Target; }
  /// "sweep 2", "rank 3", "rank 3, follow-up 1" or "rank 3, refuting 7".
  std::string label() const;
};

/// The Stage, and the Rank and Depth or the Number, that an id gives. Empty if
/// it is no id.
std::optional<Task> parseTaskId(std::string_view Id);

} // namespace kreach
