// A review's findings, each with all that is known about it. They are made from
// the state and from nothing else, so a run that is killed can neither lose nor
// double one.
#pragma once

#include "kreach/Review/State.h"

namespace kreach {

constexpr const char *ValidationNotice =
    "A person must validate this finding: kreach checks what an answer cites, "
    "not whether the bug is real.";

/// It points into a ReviewState.
struct ReviewFinding {
  /// The number of its verdict.
  unsigned Id = 0;
  /// Its function is Made->Asked.Code, its evidence check is Made->Checked, and
  /// its root cause is Made->Cause.
  const Ruling *Made = nullptr;
  /// Each is null if there is none.
  const Ruling *Refutation = nullptr;
  const Marking *Mark = nullptr;
  /// Of the findings with one root cause, the best leads. The others have its
  /// Id here; the leader has 0, and lists theirs.
  unsigned MergedInto = 0;
  std::vector<unsigned> Merged;

  /// False if a person marked it false, or if it is refuted and unmarked.
  bool stands() const;
  /// "upheld", "refuted", "undecided" or "none"; likewise the mark's name.
  std::string_view refutationName() const;
  std::string_view markName() const;
};

/// The strong verdicts that no later one has superseded, or that a person has
/// confirmed or reported, in order.
std::vector<ReviewFinding> findingsOf(const ReviewState &State);
/// One verdict with its refutation and mark, and not merged.
ReviewFinding findingOf(const ReviewState &State, const Ruling &Made);

/// `id`, `refutation`, `mark`, `stands`, `merged_into` and `merged`.
Json standingJson(const ReviewState &State, const ReviewFinding &Found);
/// The same, with its place, verdict, summary, root cause and evidence check.
Json toJson(const ReviewState &State, const ReviewFinding &Found);

/// "cve_candidate (unsupported, new_candidate)", a weak verdict's name or a
/// refutation's outcome, with ", outdated" if it is.
std::string verdictLabel(const Ruling &Made);

/// A line for each claim, the worst first.
std::string evidenceText(const CheckedEvidence &Checked);

} // namespace kreach
