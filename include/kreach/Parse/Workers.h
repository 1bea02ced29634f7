// Runs kreach-extract. A file that crashes or hangs Clang costs that file
// alone.
#pragma once

#include "kreach/Facts/ParseRequest.h"
#include <chrono>

namespace kreach {

struct WorkerOptions {
  unsigned Jobs = 1;
  /// For one file.
  std::chrono::seconds Timeout{300};
  /// The packs that are there already.
  std::vector<std::string> Packs;
  /// Told how each file was parsed, before the ParseCallback.
  std::function<void(size_t Request, const ParseReply &)> OnReply;
};

/// Gets the position of a request, and why it gave no facts file, if it did
/// not.
using ParseCallback =
    std::function<void(size_t Request, const std::string &Problem)>;

/// Each worker gets runs of neighbouring requests, which share most headers.
/// Throws Failure if a worker cannot start or cannot write.
void runWorkers(const std::vector<ParseRequest> &Requests,
                const WorkerOptions &Options, const ParseCallback &OnDone);

} // namespace kreach
