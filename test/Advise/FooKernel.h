// The driver that SampleReport crashed in, indexed once for all tests.
#pragma once

#include "CrashSamples.h"
#include "Schemas.h"
#include "TinyKernel.h"

namespace kreach::test {

const TinyKernel &fooKernel();

/// Saves a file outside the kernel's tree and returns its path.
std::string savedInput(const std::string &Name, const std::string &Text);

/// A history that holds SampleReport's lifecycle: v1, a review, v2, the merge.
std::string fooHistory();

/// The diff that replaces \p Old by \p New in a file of the kernel.
std::string fooDiff(const std::string &File, const std::string &Old,
                    const std::string &New);

/// Runs kreach on the kernel, with no default history.
ProcessResult runOnFoo(std::vector<std::string> Arguments,
                       ProcessOptions Options = {});

/// The answer of `advise --json` to SampleReport, checked against its schema.
Json adviseFoo(std::vector<std::string> Arguments = {},
               const ProcessOptions &Options = {});

/// One member of each row, joined by spaces.
std::string column(const Json &Rows, const char *Key);

} // namespace kreach::test
