// The options that choose a model, for each command that can ask one.
#pragma once

#include "Command.h"
#include "kreach/Runner/Runner.h"

namespace kreach {

struct RunnerChoice {
  /// Name is empty unless --runner was given or the command has a default.
  RunnerOptions Options;
  std::string PerRunTimeout = "20m";

  bool chosen() const { return !Options.Name.empty(); }
  std::chrono::milliseconds timeout() const {
    return parseDuration(PerRunTimeout, "--per-run-timeout");
  }
};

/// Declares --runner, --model, --base-url, --per-run-timeout and their kin.
void addRunnerOptions(Command &To, RunnerChoice &Choice);

} // namespace kreach
