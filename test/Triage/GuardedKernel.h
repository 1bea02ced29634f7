// A small indexed kernel with gates and untrusted input, and patches against
// it.
#pragma once

#include "Subject.h"

namespace kreach::test {

/// Made once. A test must leave it as it is.
const TinyKernel &guardedKernel();

struct Edit {
  std::string File, Old, New;
};

/// A diff that makes each edit; with \p Reversed, one that takes them back.
std::string diffOf(const std::vector<Edit> &Edits, bool Reversed = false);

ProcessResult runTriage(const std::string &Diff, Words Options = {});
/// The answer of `kreach triage --json`, checked against its schema.
Json verdictOn(const std::string &Diff, Words Options = {});

} // namespace kreach::test
