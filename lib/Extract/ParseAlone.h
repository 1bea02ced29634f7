#pragma once

#include "UnitCollector.h"
#include "kreach/Facts/ParseRequest.h"

namespace kreach {

/// Parses one unit as the compiler would, with a Clang of its own.
CollectedUnit parseAlone(const ParseRequest &Request,
                         const CollectorSettings &Settings);

} // namespace kreach
