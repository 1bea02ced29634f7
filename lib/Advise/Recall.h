// The parts of advice that need no index.
#pragma once

#include "kreach/Advise/Advice.h"

namespace kreach {

/// The first functions of the report's stacks, as a reader would try them.
std::vector<Frame> framesInOrder(const CrashReport &Report, size_t Most);

/// Sets the similar bugs, the strategies, the lessons and the count of bugs.
void recallInto(Advice &Given, const BugMemory &Past, std::string_view Before);

/// Its sites are framesInOrder, and it has no diagnosis.
Advice adviceWithoutIndex(const BugMemory &Past, const AdviceWeights &Weights,
                          const CrashReport &Report, std::string_view Before);

} // namespace kreach
