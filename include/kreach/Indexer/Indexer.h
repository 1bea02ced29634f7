// The whole of `kreach index`: commands, facts, linking, analyses, the index.
#pragma once

#include "kreach/Index/Index.h"

namespace kreach {

/// $KREACH_CACHE.
std::string defaultSharedCache();

struct IndexOptions {
  IndexScope Scope;
  /// 0 for one a core.
  unsigned Jobs = 0;
  unsigned TimeoutSeconds = 300;
  /// Drops the facts cache first.
  bool Rebuild = false;
  /// Parses each file by itself. The facts are the same.
  bool Plain = false;
  /// Says why, whenever a file cannot use the headers parsed for others.
  bool Verbose = false;
  /// A directory of facts that other builds use too; empty for none.
  std::string SharedCache = defaultSharedCache();
  unsigned SharedCacheMiB = 4096;
};

struct IndexReport {
  size_t Files = 0, Parsed = 0;
  /// Those of Parsed that used the headers parsed for earlier files.
  size_t Shared = 0;
  /// Files whose facts came from the shared cache.
  size_t Reused = 0;
  /// False if nothing had changed.
  bool Linked = false;
};

/// Parses what is missing and replaces the index by rename. Throws Failure if
/// another run holds the directory.
IndexReport buildIndex(const IndexLayout &Layout, const IndexOptions &Options);

/// Indexes \p Build if it has no usable index, or brings a stale one up to date
/// with the options that made it.
void ensureIndex(const IndexLayout &Layout, const fs::path &Build);

/// Opens an index, after bringing it up to date if need be. Throws InputError
/// if there is none, and Failure if it is stale and cannot be updated.
std::unique_ptr<Index> openCurrentIndex(const IndexLayout &Layout);

} // namespace kreach
