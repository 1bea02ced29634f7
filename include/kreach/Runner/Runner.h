// Turns a prompt into an answer, through Codex CLI, Claude Code or a
// chat-completions server. A runner knows nothing of what is being asked.
#pragma once

#include "kreach/Runner/Toolbox.h"
#include <chrono>

namespace kreach {

struct RunnerOptions {
  /// "codex", "claude" or "openai".
  std::string Name;
  /// Empty for the runner's own default.
  std::string Llm;

  /// For codex and claude; empty finds that name in $PATH.
  std::string Program;
  /// For codex.
  std::string Sandbox = "read-only";
  bool BypassSandbox = false;

  /// For openai; empty takes $OPENAI_BASE_URL.
  std::string BaseUrl;
  /// If empty, OpenAI itself gets $OPENAI_API_KEY, and other servers no key.
  std::string KeyVariable;
  /// For each reply; 0 leaves it to the server.
  unsigned MaxOutputTokens = 0;
  std::string TokenLimitField = "max_tokens";
  /// More for each request, as NAME=VALUE. A value is JSON, or else a string.
  std::vector<std::string> RequestFields;

  /// For openai and claude: the rounds of tool calls in one run.
  unsigned MaxTurns = 30;
};

struct RunRequest {
  std::string Prompt;
  /// A JSON Schema, as text; empty for prose. Keep it flat and strict (no $ref,
  /// all properties required), and repeat it in the prompt: not every server
  /// shows it to the model, and not every one enforces it.
  std::string AnswerSchema;
  /// Says what is wrong with an answer; empty if nothing. A faulty answer gets
  /// one repair request. If unset, an answer must be JSON that follows
  /// AnswerSchema, where there is one, and is returned without what surrounds
  /// it.
  std::function<std::string(const std::string &Answer)> Check;
  /// The source under discussion. No runner starts in it, so its instruction
  /// files and hooks are never loaded.
  fs::path Tree;
  const Toolbox *Tools = nullptr;
  /// For the whole run, repair included.
  std::chrono::milliseconds Timeout = std::chrono::minutes(20);
  /// For the whole run; 0 for none. A run ends as OutOfTokens before a request
  /// that could pass it.
  uint64_t TokenLimit = 0;

  bool hasTools() const { return Tools && !Tools->tools().empty(); }
};

struct TokenCount {
  /// Input includes Cached.
  uint64_t Input = 0, Cached = 0, Output = 0;
  /// The runner reported nothing for some part, which was counted by length.
  bool Estimated = false;

  uint64_t total() const { return Input + Output; }
  TokenCount &operator+=(const TokenCount &More);
};

struct RunEvent {
  /// "prompt", "request", "tool_call", "message", "warning" or "answer".
  std::string Kind;
  std::string Name, Input, Output;
  /// Where the runner lets it be measured.
  std::optional<double> Seconds;
};

struct RunResult {
  enum class End : uint8_t {
    Answered,
    Unreadable,
    TimedOut,
    OutOfTokens,
    Failed
  };
  /// An answer that was cut off is Failed, or OutOfTokens if TokenLimit cut it.
  End How = End::Answered;
  /// Also set if Unreadable.
  std::string Answer;
  /// What went wrong, unless Answered.
  std::string Error;
  std::string RunnerName;
  /// The model that answered, if the runner says; else the one asked for.
  std::string Llm;
  TokenCount Tokens;
  double Seconds = 0;
  std::vector<RunEvent> Events;
  /// What the runner's program printed.
  std::string Out, Err;

  bool answered() const { return How == End::Answered; }
};

std::string_view nameOf(RunResult::End How);

/// "kreach.trajectory/1": prompts, tool calls, tokens and durations.
Json trajectoryJson(const RunResult &Result);

class Runner {
public:
  /// Throws InputError if the options are incomplete or the program is missing.
  static std::unique_ptr<Runner> create(const RunnerOptions &Options);
  virtual ~Runner() = default;

  /// A failure is a result and not an exception, and no process is left behind.
  /// Safe to call from several threads.
  RunResult run(const RunRequest &Request) const;
  /// How much of a TokenLimit must be unspent for the run to start.
  virtual uint64_t headroom(const RunRequest &) const { return 0; }

protected:
  explicit Runner(RunnerOptions Options) : Options(std::move(Options)) {}

  /// One conversation. Sets Result.Answer and adds to its Tokens, Events, Out
  /// and Err, or throws Failure.
  virtual void converse(const RunRequest &Request, RunResult &Result) const = 0;

  const RunnerOptions Options;
};

/// The last JSON object in a model's text that has \p Key (any, if empty),
/// whether bare, in a code fence or between sentences; null if there is none.
Json findJsonObject(std::string_view Text, std::string_view Key = "");
/// The text of each such object, in order.
std::vector<std::string_view> findJsonObjects(std::string_view Text,
                                              std::string_view Key = "");

/// About right for C source and prose.
inline uint64_t roughTokens(std::string_view Text) { return Text.size() / 3; }

/// "90", "90s", "20m", "1.5h", "1h30m". Throws InputError naming \p Option.
std::chrono::milliseconds parseDuration(std::string_view Text,
                                        std::string_view Option);

} // namespace kreach
