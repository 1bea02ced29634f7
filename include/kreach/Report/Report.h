// A review as one HTML file or as SARIF. Both are made from one description.
#pragma once

#include "kreach/Review/Review.h"

namespace kreach {

/// "kreach.report/1": the attack surface, and each unit with its best path, its
/// source, its verdicts and their trajectories. Without an index it has no
/// surface and no paths.
Json describeReview(Review &Work);

/// A page that needs no network. The description is embedded as data, and the
/// page's script only ever shows it as text.
std::string htmlReport(const Json &Description);

/// SARIF 2.1.0: a result for each defect that a verdict names, and one for each
/// unit that is still open.
Json sarifReport(const Json &Description);

} // namespace kreach
