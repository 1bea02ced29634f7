// The strong verdicts, as files to read. They are made from the state and from
// nothing else, so a run that is killed can neither lose nor double one.
#pragma once

#include "kreach/Review/State.h"

namespace kreach {

constexpr const char *ValidationNotice =
    "A person must validate this finding: kreach checks what an answer cites, "
    "not whether the bug is real.";

/// "cve_candidate (unsupported, new_candidate)", or a weak verdict's name,
/// with ", outdated" if it is.
std::string verdictLabel(const Ruling &Made);

/// A line for each claim, the worst first.
std::string evidenceText(const CheckedEvidence &Checked);

/// Brings autopilot/AUTOPILOT_FINDINGS* and autopilot/findings/ up to date.
void publishFindings(const Session &Directory, const ReviewState &State);
/// Adds the latest verdict to them, if it is a finding.
void publishLatest(const Session &Directory, const ReviewState &State);

/// autopilot/AUTOPILOT_FINDINGS.jsonl.
fs::path findingLinesOf(const Session &Directory);

/// Copies the files that kreach is about to replace to kernel-harness/.
void keepHarnessFiles(const Session &Directory);

} // namespace kreach
