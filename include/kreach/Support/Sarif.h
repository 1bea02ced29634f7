// The parts of a SARIF 2.1.0 log, by GitHub's rules: it reads only a result's
// first location, takes no empty string, and wants all four bounds of a region.
#pragma once

#include "kreach/Support/JsonFwd.h"
#include <string_view>

namespace kreach {

/// GitHub keeps no more of a run, and would choose them by its own measure.
constexpr size_t MaxSarifResults = 5000;

/// The key of kreach's own fingerprint. GitHub's, primaryLocationLineHash, is
/// left to its upload action, which warns of any value but the one it computes.
constexpr const char *SarifFingerprint = "kreach/v1";

/// \p Text stays text: it can make no link and no placeholder.
Json sarifMessage(std::string_view Text);

/// \p Place has a `file`, a `line` and perhaps that line's `text`.
Json sarifLocation(const Json &Place);

/// A rule with the tag `security`, whose results make \p Claim.
Json sarifRule(std::string_view Id, std::string_view Claim,
               std::string_view Group);

/// One run over the tree at \p Root. Its `results` are empty, and come last. On
/// GitHub, a run closes the missing alerts of the same \p Category alone.
Json sarifLog(std::string_view Version, std::string_view Root,
              std::string_view Category, Json Rules);

} // namespace kreach
