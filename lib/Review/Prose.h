#pragma once

#include "kreach/Review/Answer.h"

namespace kreach {

/// The verdict after the last "Strict verdict", "Final verdict" or, failing
/// those, "Verdict". A list of verdicts, as a prompt has it, is none.
std::optional<Verdict> findProseVerdict(std::string_view Text);

/// The CVEs, commits, syzbot reports and phrases such as "known issue" in
/// \p Text, each with whether it is said to be this very bug.
std::vector<Reference> referencesIn(std::string_view Text);

/// Lower-case words with single spaces, and no punctuation.
std::string plainWords(std::string_view Text);

} // namespace kreach
