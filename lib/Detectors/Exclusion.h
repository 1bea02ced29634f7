// Reasons why a function may rightly go without a lock.
#pragma once

#include "Detector.h"

namespace kreach::detectors {

/// True if the function asserts some lock, or if it or a near caller builds or
/// frees the record that \p Field belongs to.
bool mayGoUnguarded(const FunctionCheck &In, Symbol Field);

/// True if any caller, a few calls up, holds \p Lock on its way here. The
/// callers that do not hold it may never get this far.
bool mayInherit(const FunctionCheck &In, Symbol Lock);

} // namespace kreach::detectors
