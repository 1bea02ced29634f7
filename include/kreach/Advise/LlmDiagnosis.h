// Asks a language model to diagnose a crash, and checks what it names. The
// corpus, `advise` and `history compare` all put the question that is made
// here, so a tuned model meets in use what it met in training.
#pragma once

#include "kreach/Advise/Advice.h"
#include "kreach/Runner/Runner.h"

namespace kreach {

/// The advice that a question is made from. It is the same for any `--top`.
Advice adviceForLlm(Advisor &Taught, const CrashReport &Report,
                    const std::string &Before);

/// The parts of an answer that a training example may lack. It is then not
/// asked for them, so that the model does not learn to leave them empty.
struct AskedParts {
  bool Fix = true, Concerns = true;
};

/// profiles/prompts/advisor.md: the crash, the sites and the recalled bugs.
std::string diagnosisQuestion(const Advice &Given, AskedParts Asked = {});

/// profiles/schemas/advisor-answer.json.
const Json &diagnosisSchema();

/// An answer that ignores the schema is still an answer.
RunResult askForDiagnosis(const Runner &Served, const Advice &Given,
                          std::chrono::milliseconds Timeout);

/// Reads the model's \p Text, and looks up each name in it.
LlmDiagnosis checkDiagnosis(TreeFunctions &Tree, const Advice &Given,
                            std::string Text);

} // namespace kreach
