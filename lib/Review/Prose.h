#pragma once

#include "kreach/Review/Answer.h"

namespace kreach {

/// The verdict after the last "Strict verdict", "Final verdict" or, failing
/// those, "Verdict". A list of verdicts, as a prompt has it, is none.
std::optional<Verdict> findProseVerdict(std::string_view Text);

/// The CVEs, commits, syzbot reports and phrases such as "known issue" in
/// \p Text, each with whether it is said to be this very bug.
std::vector<Reference> referencesIn(std::string_view Text);

/// "user", "userns" or "root" if \p Text says so first and plainly, else empty:
/// a wrong guess would be held against the answer.
std::string privilegeIn(const std::string &Text);

/// Lower-case words with single spaces, and no punctuation.
std::string plainWords(std::string_view Text);

} // namespace kreach
