// The findings as files to read, under autopilot/.
#pragma once

#include "kreach/Review/Findings.h"

namespace kreach {

/// Brings autopilot/AUTOPILOT_FINDINGS* and autopilot/findings/ up to date.
void publishFindings(const Session &Directory, const ReviewState &State);
/// Adds the latest verdict to them, if it is a finding, without merging it.
void publishLatest(const Session &Directory, const ReviewState &State);

/// autopilot/AUTOPILOT_FINDINGS.jsonl.
fs::path findingLinesOf(const Session &Directory);

/// Copies the files that kreach is about to replace to kernel-harness/.
void keepHarnessFiles(const Session &Directory);

} // namespace kreach
