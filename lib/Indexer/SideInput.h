#pragma once

#include "kreach/Indexer/Overlay.h"
#include "kreach/Link/Linker.h"

namespace kreach {

/// What links one side of a change on its own.
LinkInput linkInputOf(const ParsedSide &Side, const SymbolPool &Symbols);

} // namespace kreach
