// A model's answer, checked before it replaces an uncertain verdict.
#pragma once

#include "Configs.h"
#include "Users.h"
#include "kreach/Triage/Triage.h"

namespace kreach {

/// A symbol must be a function, and is then chosen like a changed one. An
/// option must be one that this machine can have; it is added to \p Needed.
/// What is refused goes into the verdict's notes.
void adoptOpinion(const TriageOpinion &Said, const UserGraph &Users,
                  const TriageRules &Rules, SourceConditions &Tree,
                  NeededOptions &Needed, TriageVerdict &Verdict);

} // namespace kreach
