// A review as one HTML file or as SARIF, and one of its findings as Markdown.
// All are made from one description.
#pragma once

#include "kreach/Review/Review.h"

namespace kreach {

/// A page that needs no network. The description is embedded as data, and the
/// page's script only ever shows it as text.
std::string htmlReport(Review &Work);

/// SARIF 2.1.0: a result for each defect that a verdict names, and one for each
/// unit that is still open.
std::string sarifReport(Review &Work);

/// A report of one finding, for a person to check and send. Throws InputError
/// if \p Id names no finding.
std::string findingDraft(Review &Work, unsigned Id);

} // namespace kreach
