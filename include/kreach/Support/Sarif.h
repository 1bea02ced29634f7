// The parts of a SARIF 2.1.0 log, by GitHub's rules: it reads only a result's
// first location and one fingerprint, takes no empty string, and wants all four
// bounds of a region.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <string_view>

namespace kreach {

constexpr size_t MaxSarifResults = 25000;

/// \p Text stays text: it can make no link and no placeholder.
Json sarifMessage(std::string_view Text);

/// \p Place has a `file`, a `line` and perhaps that line's `text`.
Json sarifLocation(const Json &Place);

/// One run over the tree at \p Root. Its `results` are empty, and come last.
Json sarifLog(std::string_view Version, std::string_view Root, Json Rules);

} // namespace kreach
