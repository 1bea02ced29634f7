// The whole of `kreach index`: commands, facts, linking, analyses, the index.
#pragma once

#include "kreach/Index/Origin.h"

namespace kreach {

struct IndexOptions {
  IndexScope Scope;
  /// 0 for one a core.
  unsigned Jobs = 0;
  unsigned TimeoutSeconds = 300;
  /// Drops the facts cache first.
  bool Rebuild = false;
};

struct IndexReport {
  size_t Files = 0, Parsed = 0;
  /// False if nothing had changed.
  bool Linked = false;
};

/// Parses what is missing and replaces the index by rename. Throws Failure if
/// another run holds the directory.
IndexReport buildIndex(const IndexLayout &Layout, const IndexOptions &Options);

/// Indexes \p Build if it has no usable index, or brings a stale one up to date
/// with the options that made it.
void ensureIndex(const IndexLayout &Layout, const fs::path &Build);

} // namespace kreach
