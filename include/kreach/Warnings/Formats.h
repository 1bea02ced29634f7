// Warnings as text, JSON and SARIF.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include "kreach/Support/Styled.h"
#include "kreach/Warnings/Warnings.h"

namespace kreach {

/// What it claims, who can get there, and its chain of lines.
Styled warningText(const Index &Kernel, const Warning &One);

/// One item of "kreach.warnings/1".
Json warningJson(const Index &Kernel, const Warning &One);
/// The warnings in a saved "kreach.warnings/1". Throws InputError.
std::vector<WarningKey> readSavedWarnings(const fs::path &File);

/// A log with a result for each, whose code flow is the chain of lines.
Json warningsSarif(const Index &Kernel, std::span<const Warning> Found);

} // namespace kreach
