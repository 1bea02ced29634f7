// The steps that give a CVE its status, in the order in which they are taken.
// Each adds its sentences to the verdict's Reason.
#pragma once

#include "CodeCheck.h"
#include "kreach/Cve/Assessment.h"

namespace kreach {

void decideByVersion(const VersionStanding &Standing,
                     const KernelVersion &Kernel, CveVerdict &Verdict);
/// The code overrules the version, but only where it leaves no doubt.
void decideByCode(const std::optional<CheckedChange> &Fix,
                  const std::optional<CheckedChange> &Bug, CveVerdict &Verdict);
/// For an open CVE that has been located.
void decideByConfig(const Graph &Calls, CveVerdict &Verdict);

CveStatus statusOf(const VexStatement &Stated);
void decideByStatement(const VexStatement &Stated, CveVerdict &Verdict);

} // namespace kreach
