// The whole of `kreach index`: commands, facts, linking, analyses, the index.
#pragma once

#include "kreach/Index/Index.h"

namespace kreach {

/// The index remembers all but Rebuild, Forget, Refresh and Verbose.
struct IndexOptions {
  IndexScope Scope;
  /// 0 for one a core.
  unsigned Jobs = 0;
  unsigned TimeoutSeconds = 300;
  /// Drops the facts cache first.
  bool Rebuild = false;
  /// Drops the derived commands first, with the choices that made them.
  bool Forget = false;
  /// See BuildRequest.
  bool Refresh = false;
  /// Parses each file by itself. The facts are the same.
  bool Plain = false;
  /// Says why, whenever a file cannot use the headers parsed for others.
  bool Verbose = false;
  /// A directory of facts that other builds use too; empty for $KREACH_CACHE.
  std::string SharedCache;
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
  /// True if that took only an update of what the edits touch.
  bool Updated = false;
  /// The functions whose summaries were worked out, and not taken over.
  size_t Summarised = 0;
};

/// Parses what is missing and replaces the index by rename. Throws Failure if
/// another run holds the directory.
IndexReport buildIndex(const IndexLayout &Layout, const IndexOptions &Options);

/// Those of the last run, with the paths of a copied tree set right.
std::optional<IndexOptions> rememberedOptions(const IndexLayout &Layout);

/// Throws InputError if \p Build is a build, and not the one that is indexed.
void refuseOtherBuild(const IndexLayout &Layout, const fs::path &Build);

/// Indexes \p Build if that has never been begun.
void ensureIndex(const IndexLayout &Layout, const fs::path &Build);

/// Opens an index, after bringing it up to date if need be. It waits for
/// another run that is doing so. Throws InputError
/// if there is none, and Failure if it is stale and cannot be updated.
std::unique_ptr<Index> openCurrentIndex(const IndexLayout &Layout);

} // namespace kreach
