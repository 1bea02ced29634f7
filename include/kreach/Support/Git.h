// The only way to run git. A tree may come from anyone, and its git config can
// name programs: filters, hooks, a file system monitor, diff drivers, a signing
// program, a remote to fetch missing objects from. None of them runs.
#pragma once

#include "kreach/Support/Process.h"

namespace kreach {

/// Runs `git ARGUMENTS` in \p Tree. It writes nothing there.
ProcessResult runGit(const fs::path &Tree, std::vector<std::string> Arguments,
                     ProcessOptions Options = {});

/// Why a run failed, in one line, such as "detected dubious ownership in ...".
std::string gitComplaint(const ProcessResult &Run);

} // namespace kreach
