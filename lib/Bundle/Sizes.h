// The sizes that a reader of one function cannot see in it.
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Index/Index.h"

namespace kreach {

/// The function's lines from its BeginLine on, with blanks for its comments.
std::string codeOfFunction(const Index &Kernel, FunctionId Id);

/// A line for each array field that the function names, each struct that it
/// takes the size of, and each one-line macro that it compares or indexes with.
std::vector<std::string> sizesIn(const Index &Kernel, const Signals &Found,
                                 FunctionId Id);

} // namespace kreach
