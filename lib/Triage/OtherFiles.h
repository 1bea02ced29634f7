// The rules for files that are not judged as C code.
#pragma once

#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Triage/Triage.h"

namespace kreach {

/// Empty if the file's text is there and short enough to analyse.
std::optional<TriageFinding> judgeUnreadFile(const FileVersions &File);

/// For a new file that no makefile can build into the kernel; else empty.
std::string whyNotKernelCode(const FileVersions &File, const Index &Kernel,
                             SourceConditions &After);

TriageFinding judgeOtherFile(const FileVersions &File, const DotConfig &Config);

} // namespace kreach
