// "kreach.report/1": the attack surface, and each unit with its best path, the
// text that was reviewed, its verdicts and their trajectories. It is made a
// unit at a time, so that its size is the only cost of a long review.
#pragma once

#include "kreach/Review/Findings.h"
#include "kreach/Review/Review.h"

namespace kreach {

class Description {
public:
  explicit Description(Review &Work);

  /// What the review is of.
  Json head() const;
  /// The attack surface, the warnings in the review's files and how much has
  /// been read. Without an index the first two are empty.
  Json overview() const;

  /// Throws InputError if \p Id names no finding.
  unsigned rankOfFinding(unsigned Id) const;

  /// The ranks to describe, those with a finding first. \p Limit holds only for
  /// the units that have had no answer.
  std::vector<unsigned> ranks(size_t Limit) const;

  enum class Detail : uint8_t { Verdicts, Source, Trajectories };
  Json unit(unsigned Rank, Detail Wanted);

private:
  CodeVersion shownCodeOf(unsigned Rank);
  Json driftJson(const CodeVersion &Code);
  Json reachOf(const std::string &Target);
  Json routeOf(const Json &Reached);
  Json codeJson(const Ruling &Made, Detail Wanted);
  Json trajectoryOf(const Ruling &Made) const;
  Json placesOf(const Ruling &Made, const CodeVersion &Code);
  Json contextOf(const std::string &File, int64_t Line, const std::string &Text,
                 const CodeVersion &Code);
  Json verdict(const Ruling &Made, bool SharesCode, Detail Wanted);

  const Session &Home;
  Subject &Kernel;
  KeptSource &Sources;
  ReviewState State;
  std::map<unsigned, std::string> SetAside;
  /// By id.
  std::map<unsigned, ReviewFinding> Findings;
};

/// The function, place, access, path and source that a verdict is about. They
/// are its unit's, unless it is on another function or another version.
const Json &reviewedCodeOf(const Json &Unit, const Json &Made);

} // namespace kreach
