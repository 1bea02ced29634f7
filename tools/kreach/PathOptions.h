// The options that choose which paths count, and on which machine.
#pragma once

#include "Command.h"
#include "kreach/Index/Queries.h"
#include "kreach/Policy/Policy.h"

namespace kreach {

/// --as alone.
void declareAttacker(Command &On, std::string &As, const std::string &Help);

/// --as, --from, --via and --avoid.
struct CourseOptions : CourseNames {
  /// \p FromNames is "--from ENTRY", or a positional argument's name.
  Option declare(Command &On, const std::string &FromNames);
  bool hasStart() const { return !From.empty() || !Via.empty(); }
};

/// --sysctl, --modprobe, --seccomp and --cmdline.
struct PolicyOptions : PolicyFiles {
  void declare(Command &On);
  /// Warns of the lines whose effect cannot be told.
  Policy read() const;
  void apply(const Policy &Rules, Index &Kernel) const;
  /// As openIndex, under the policy.
  std::unique_ptr<Index> open(const GlobalOptions &Global) const;
};

} // namespace kreach
