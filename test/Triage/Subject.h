// A small indexed kernel, and patches against it.
#pragma once

#include "TinyKernel.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

using Words = std::vector<std::string>;

/// Made once. A test must leave it as it is.
const TinyKernel &triageKernel();
const std::map<std::string, std::string> &triageSources();

/// A diff that replaces the first \p Old in the file.
std::string replacing(const std::string &File, const std::string &Old,
                      const std::string &New);
/// A diff that puts \p Statement at the top of a function.
std::string inserting(const std::string &File, const std::string &Function,
                      const std::string &Statement);

/// What a successful `kreach triage --json` printed, checked against its
/// schema.
Json checkedVerdict(const ProcessResult &Result);
/// That answer for this kernel.
Json triaged(const std::string &Diff, Words Options = {});
/// The rule of each change, each once.
std::string rulesOf(const Json &Verdict);

} // namespace kreach::test
