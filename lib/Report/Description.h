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

  /// All but the units. Without an index it has no surface.
  Json head() const;

  /// The ranks to describe, those with a finding first. \p Limit holds only for
  /// the units that have had no answer.
  std::vector<unsigned> ranks(size_t Limit) const;

  enum class Detail : uint8_t { Verdicts, Source, Trajectories };
  Json unit(unsigned Rank, Detail Wanted);

private:
  CodeVersion shownCodeOf(unsigned Rank);
  Json driftJson(const CodeVersion &Code);
  Json routeTo(const std::string &Target);
  Json sourceOf(const Candidate &Reviewed, const CodeVersion &Code,
                const SourceLines &Lines) const;
  Json trajectoryOf(const Ruling &Made) const;
  Json placesOf(const Ruling &Made, const CodeVersion &Code);
  Json verdict(const Ruling &Made, const Candidate &Reviewed, Detail Wanted);

  const Session &Home;
  Subject &Kernel;
  KeptSource &Sources;
  ReviewState State;
  std::map<unsigned, std::string> SetAside;
  /// By id.
  std::map<unsigned, ReviewFinding> Findings;
};

} // namespace kreach
