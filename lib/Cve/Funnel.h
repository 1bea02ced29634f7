// The counts and the words that every format shares.
#pragma once

#include "kreach/Cve/Formats.h"

namespace kreach {

struct CveFunnel {
  explicit CveFunnel(const CveAssessment &Found);

  size_t operator[](CveStatus Status) const { return ByStatus[size_t(Status)]; }

  struct Stage {
    /// Its key in JSON.
    std::string_view Name;
    size_t Count = 0;
    /// What is left, and what has gone since the stage before.
    std::string Label, Remark;
  };
  std::vector<Stage> Stages;
  std::array<size_t, size_t(CveStatus::NotIntroduced) + 1> ByStatus{};
  /// Of the affected.
  std::array<size_t, size_t(CveExposure::NotLocated) + 1> ByExposure{};
};

/// "the network", "any user" and so on.
std::string_view labelOf(CveExposure Exposure);
/// "the fix's diff" and so on.
std::string_view labelOf(CveClue Clue);
std::string_view nameOf(CveFile::Kind Kind);
std::vector<std::string> functionNamesOf(const Graph &Calls,
                                         const CveVerdict &Verdict);
/// Whether a list has it.
bool isListed(const CveAssessment &Found, const CveVerdict &Verdict, bool All);

/// Who can reach an open CVE and how that is known, in a sentence or two.
std::string exposureText(const Graph &Calls, const CveVerdict &Verdict);

} // namespace kreach
