// Filling a syzbot cache from the dashboard or from files.
#pragma once

#include "kreach/History/SyzbotCache.h"

namespace kreach {

struct SyzbotFetchRequest {
  /// A dashboard URL, a file, a folder, or "-" for standard input.
  std::string Source;
  /// "-" is standard output.
  fs::path Out;
  /// How many of the source's bugs to take; 0 for all.
  unsigned Limit = 50;
  double PauseSeconds = 1;
  /// Also ask again for bugs that the cache already has.
  bool Refresh = false;
};

struct SyzbotFetchResult {
  size_t InSource = 0, Fetched = 0, AlreadyHad = 0, Skipped = 0, InCache = 0;
};

/// Adds to the cache at Out, which is saved as the work goes on and also when
/// it fails, so that the same request resumes. Throws Failure if another
/// process is writing that cache.
SyzbotFetchResult fetchSyzbot(const SyzbotFetchRequest &Request);

} // namespace kreach
