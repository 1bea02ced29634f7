// Answers that are a few named values.
#pragma once

#include "kreach/Support/JsonFwd.h"

namespace kreach {

/// Prints the members of an object; a list repeats its key. In a pipe they are
/// kernel-harness's KEY=VALUE lines, with 0 and 1 for truth and None for null.
/// On a terminal they are a table in words, without those that have no value.
void printFields(const Json &Fields);

} // namespace kreach
