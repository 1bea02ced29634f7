// The rules for files that are not C.
#pragma once

#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Triage/Triage.h"

namespace kreach {

TriageFinding judgeOtherFile(const FileVersions &File, const DotConfig &Config);

} // namespace kreach
