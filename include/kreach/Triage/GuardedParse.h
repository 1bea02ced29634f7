// Clang on text from a patch or a model. Such text can include any file on the
// machine, and Clang's errors and the names that it finds would quote that
// file.
#pragma once

#include "kreach/Facts/Facts.h"
#include "kreach/Facts/ParseRequest.h"
#include "kreach/Index/Index.h"

namespace kreach {

/// The facts of each request, whose Output is chosen here. A parse that reads a
/// file which no model may see (VisibleTree) gives only an error that says so.
std::vector<Facts> parseGuarded(const Index &Kernel,
                                std::vector<ParseRequest> Requests,
                                unsigned Jobs, SymbolPool &Symbols);

} // namespace kreach
