// Why a patch was revised, by keyword rules over sentences and over the change
// from one version to the next. Remarks come back without mail and day.
#pragma once

#include "kreach/History/Lifecycle.h"

namespace kreach {

/// At most one remark for each reason.
std::vector<Remark> objectionsIn(std::string_view ReviewBody);
std::vector<Remark> objectionsOfBot(std::string_view Body);

/// From the entry for \p Version in a patch's or cover letter's changelog.
std::vector<Remark> reasonsInChangelog(std::string_view Text, unsigned Version);

std::vector<Remark> reasonsInChange(const PatchVersion &Old,
                                    const PatchVersion &New);

/// True if only the message, comments or white space differ.
bool keepsCode(const PatchVersion &Old, const PatchVersion &New);

} // namespace kreach
