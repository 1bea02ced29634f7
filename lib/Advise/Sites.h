// The functions in which a crash might be fixed, each with the clues for it.
#pragma once

#include "Learning.h"
#include "kreach/Advise/Advice.h"

namespace kreach {

struct SiteCandidate : FixSite {
  Clues Seen;
};

/// The report as the history would store it.
SyzbotBug bugOfReport(const CrashReport &Report);

/// Gives frames the files that this tree has for them, where the report was not
/// symbolised.
CrashReport symbolised(TreeFunctions &Tree, CrashReport Report);

/// \p Undone is the fix of a bug that is learnt from: see SiteCodeReader.
std::vector<SiteCandidate> siteCandidates(TreeFunctions &Tree,
                                          const BugMemory &Past,
                                          const CrashReport &Report,
                                          std::string_view Before,
                                          const MergedFix *Undone = nullptr);

/// The keys of the functions of this tree that the fix changed.
std::vector<std::string> fixedKeys(TreeFunctions &Tree, const MergedFix &Fix);

/// One question for each fixed bug, as it looked on the day of its report.
Examples siteExamples(TreeFunctions &Tree, const BugMemory &Past,
                      const History &Source);

Diagnosis diagnose(TreeFunctions &Tree, const CrashReport &Report,
                   bool WithPath);

} // namespace kreach
