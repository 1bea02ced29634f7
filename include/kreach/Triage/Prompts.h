// A change with its evidence, for a model. The commit message is left out, so
// that the code alone is judged.
#pragma once

#include "kreach/Triage/Triage.h"

namespace kreach {

struct PatchEvidence {
  const Index &Kernel;
  const std::vector<FileVersions> &Change;
  const TriageVerdict &Verdict;
  /// In tokens. What does not fit is named in the prompt.
  unsigned Budget;
};

/// Asks for a security review of the change, with the review contract.
std::string patchReviewPrompt(const PatchEvidence &Evidence);

/// Asks for an answer that follows triageAnswerSchema.
std::string triageQuestion(const PatchEvidence &Evidence);
std::string triageAnswerSchema();
/// \p Answer must follow that schema.
TriageOpinion readOpinion(std::string_view Answer);

} // namespace kreach
