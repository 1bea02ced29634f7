// The sections of advice, which the terminal and the prompt share. Each is
// empty if there is nothing to say.
#pragma once

#include "kreach/Advise/Advice.h"

namespace kreach {

std::string diagnosisText(const Index &Kernel, const Advice &Given);
std::string llmDiagnosisText(const std::optional<LlmDiagnosis> &Read);
std::string sitesText(std::span<const FixSite> Sites);
std::string similarText(std::span<const SimilarBug> Bugs);
/// The strategies and the lessons.
std::string experienceText(const Advice &Given);
std::string findingsText(std::span<const DraftFinding> Findings);
std::string draftText(const DraftReview &Review);
std::string concernsText(std::span<const Concern> Concerns);

} // namespace kreach
