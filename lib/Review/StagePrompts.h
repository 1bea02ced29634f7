// The parts of prompts that come from earlier answers. Each text is a model's,
// so it must be fenced.
#pragma once

#include "kreach/Review/State.h"

namespace kreach {

struct ReviewUnit;

constexpr size_t BundleLimit = 16 * MiB;

/// The claims that are contradicted or missing; empty if there is none.
std::string faultsText(const Ruling &Made);
/// All that a verdict rests on.
std::string argumentText(const Ruling &Made);
/// Puts the other functions that a verdict cites before a unit's members.
void addCitedFunctions(const Index &Kernel, const Ruling &Made,
                       ReviewUnit &Into);

/// Writes \p Text, and changes \p File if that holds another prompt, which
/// stays as the record of what was asked then.
void storePrompt(fs::path &File, const std::string &Stored,
                 const std::string &Text);

} // namespace kreach
