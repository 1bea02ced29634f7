// From a CVE to the files and the functions of this build that hold its bug.
#pragma once

#include "BuildFiles.h"
#include "CodeCheck.h"

namespace kreach {

/// Sets the verdict's Files, and its functions with who can reach them. \p Fix
/// is the diff, if that is known.
void locateBug(const Index &Kernel, BuildFiles &Build, const CheckedChange *Fix,
               CveVerdict &Verdict);

} // namespace kreach
