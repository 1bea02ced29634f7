// Which C files to parse in order to see what a change to a file does.
#pragma once

#include "TextChange.h"
#include "kreach/Kbuild/SourceConditions.h"

namespace kreach {

/// The file itself if it is compiled on its own. Else a few of its users: those
/// that the index shows to use the changed parts most, or those that include
/// it.
std::vector<std::string> unitsFor(const TextChange &Change, const Index &Kernel,
                                  const TriageRules &Rules,
                                  SourceConditions &Conditions);

} // namespace kreach
