// `history export` and `history compare`, the two that serve an advisor model.
#pragma once

#include "AdviceChoice.h"

namespace kreach {

/// \p Learnt holds the --history that was given before the subcommand.
void declareHistoryExport(Command &Parent, AdviceChoice &Learnt);
void declareHistoryCompare(Command &Parent, AdviceChoice &Learnt);

} // namespace kreach
