// Sorts a verdict by what could explain it away: local changes, or a report
// that exists already. No bucket is a claim of novelty.
#pragma once

#include "kreach/Review/Answer.h"

namespace kreach {

struct SyzbotBug;

/// The first that applies.
enum class Bucket : uint8_t {
  NonFinding,
  ProvenanceUnknown,
  DirtyTreeSuspect,
  KnownIssue,
  NewCandidate,
};

std::string_view nameOf(Bucket Value);

struct Provenance {
  Bucket Sorted = Bucket::NonFinding;
  /// A fixed word such as "repo_not_git".
  std::string Reason = "verdict_not_strong";
  std::string Branch, Head;
  /// The reports, CVEs and commits that point to a known issue. They are listed
  /// whichever bucket came first.
  std::vector<std::string> Matches;
};

/// Asks git only about a strong verdict.
Provenance classify(const Answer &Said, std::string_view Target,
                    const fs::path &Tree, const std::vector<SyzbotBug> &Bugs);

Json toJson(const Provenance &Origin);
Provenance provenanceFrom(const Json &Object);

} // namespace kreach
