// The three runners, and what they share.
#pragma once

#include "kreach/Runner/Runner.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"

namespace kreach {

std::unique_ptr<Runner> makeCodexRunner(RunnerOptions Options);
std::unique_ptr<Runner> makeClaudeRunner(RunnerOptions Options);
std::unique_ptr<Runner> makeChatRunner(RunnerOptions Options);

/// The run met one of its limits.
class RunCutShort : public Failure {
public:
  RunCutShort(RunResult::End How, const std::string &Message)
      : Failure("{}", Message), How(How) {}
  RunResult::End How;
};

inline RunCutShort runTimedOut(const std::string &Message) {
  return {RunResult::End::TimedOut, Message};
}

/// The value at a JSON pointer; null, empty or 0 if the other side left it out
/// or gave it another type.
const Json &valueAt(const Json &Root, const char *Pointer);
std::string textAt(const Json &Root, const char *Pointer);
uint64_t countAt(const Json &Root, const char *Pointer);

/// Null unless \p Text is JSON within the limit of nesting.
Json jsonOrNull(std::string_view Text);

/// Options.Program, or the program of the runner's name, as a whole path.
/// Throws InputError with \p InstallHint if it is missing.
std::string locateAgent(const RunnerOptions &Options,
                        std::string_view InstallHint);

/// Turns what an agent printed, an event to a line of JSON, into a RunResult.
class AgentEvents {
public:
  explicit AgentEvents(RunResult &Result) : Result(Result) {}
  virtual ~AgentEvents() = default;

  void read(std::string_view Printed);
  /// \p Ending is how the program failed; empty if it exited with 0. Throws
  /// Failure if that or the events say that the run failed.
  virtual void conclude(const std::string &Ending) = 0;

  RunResult &Result;

private:
  virtual void note(const Json &Event) = 0;
};

std::unique_ptr<AgentEvents> makeCodexEvents(RunResult &Result);
std::unique_ptr<AgentEvents> makeClaudeEvents(RunResult &Result);

/// Runs an agent's command line in \p Directory with the prompt as its input.
/// Throws if it hangs, floods or fails.
void runAgent(const std::vector<std::string> &Arguments,
              const fs::path &Directory, const RunRequest &Request,
              AgentEvents &Events);

} // namespace kreach
