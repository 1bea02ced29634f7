// The three runners, and what they share.
#pragma once

#include "kreach/Runner/Runner.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Process.h"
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

inline RunCutShort runOutOfTokens() {
  return {RunResult::End::OutOfTokens, "the token budget ran out"};
}

/// The conversation cannot go on, but a new one without tools may yet answer.
class RunOutOfRoom : public Failure {
public:
  RunOutOfRoom(bool ContextIsFull, const std::string &Message)
      : Failure("{}", Message), ContextIsFull(ContextIsFull) {}
  /// Otherwise the turns are used up.
  bool ContextIsFull;
};

bool saysContextIsFull(std::string_view Complaint);
RunOutOfRoom contextIsFull(std::string_view Detail);

constexpr const char *NoMoreToolCalls =
    "No more tool calls are possible. Give your answer now.";

/// The run's tool calls with their answers, as many as fit in \p Room bytes.
std::string toolAnswersOf(const RunResult &Result, size_t Room);
std::string lastAnswerPrompt(const std::string &Prompt,
                             const std::string &ToolAnswers);

/// A request is not worth sending with less room than this for its reply.
constexpr uint64_t SmallestReplyTokens = 256;

/// What the run may still spend; very many if it has no limit.
uint64_t tokensLeft(const RunRequest &Request, const RunResult &Result);

/// False if a server's reason for ending a reply says that the model had not
/// finished: "length", "abort" and the like.
bool isNaturalStop(std::string_view Reason);

/// Trimmed; empty if it is not set.
std::string environmentValue(const std::string &Name);

/// Null unless \p Text is JSON within the limit of nesting.
Json jsonOrNull(std::string_view Text);

/// Options.Program, or the program of the runner's name, as a whole path.
/// Throws InputError with \p InstallHint if it is missing.
std::string locateAgent(const RunnerOptions &Options,
                        std::string_view InstallHint);

/// $\p Variable, or else \p Name in the user's home.
fs::path agentHome(const char *Variable, const char *Name);

/// What kreach takes over from the config.toml in Codex's \p Home: the model,
/// its provider, the kind of login and the user's restrictions.
struct CodexConfig {
  /// Each is a line of TOML.
  std::vector<std::string> Settings;
  /// Codex files such a login under the path of its home.
  bool LoginIsInKeyring = false;

  /// Throws InputError if the file cannot be read.
  static CodexConfig read(const fs::path &Home);
};

/// Turns what an agent prints, an event to a line of JSON, into a RunResult.
class AgentEvents {
public:
  explicit AgentEvents(RunResult &Result) : Result(Result) {}
  virtual ~AgentEvents() = default;

  void read(std::string_view Lines);
  /// Takes in what the agent reports in other ways than by its events.
  virtual void lookAround() {}
  /// \p Ending is how the program failed; empty if it exited with 0. Throws
  /// Failure if that or the events say that the run failed.
  virtual void conclude(const std::string &Ending) = 0;

  RunResult &Result;
  /// What the agent has spent so far.
  TokenCount Spent;
  /// The most tokens in the conversation, if the agent is sending it again.
  uint64_t NextRequest = 0;
  /// The calls of tools whose answers are still to join it.
  size_t Unanswered = 0;
  /// The agent goes on after a request whose tokens it has not told.
  bool IsUncounted = false;

private:
  virtual void note(const Json &Event) = 0;
};

/// \p Sessions is where this run of Codex keeps its session, if anywhere.
std::unique_ptr<AgentEvents> makeCodexEvents(RunResult &Result,
                                             const fs::path &Sessions);
std::unique_ptr<AgentEvents> makeClaudeEvents(RunResult &Result);

/// The most that an agent can spend on its first request, and before it is
/// stopped after that.
uint64_t agentHeadroom(const RunRequest &Request, uint64_t LongestReply);

/// Runs an agent's command line with the prompt as its input, in the Directory
/// and Environment of \p Options. Throws if it hangs, floods or fails, or could
/// pass the token limit.
void runAgent(const std::vector<std::string> &Arguments, ProcessOptions Options,
              const RunRequest &Request, uint64_t LongestReply,
              AgentEvents &Events);

} // namespace kreach
