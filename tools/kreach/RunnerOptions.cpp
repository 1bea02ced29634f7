#include "RunnerOptions.h"

namespace kreach {

void addRunnerOptions(Command &To, RunnerChoice &Choice) {
  RunnerOptions &Options = Choice.Options;
  To.option("--runner", Options.Name,
            "Codex CLI, Claude Code, or any chat-completions server")
      .oneOf({"codex", "claude", "openai"})
      .valueName("NAME");
  To.option("--model", Options.Llm, "The model, if not the runner's default")
      .valueName("NAME");
  To.option("--per-run-timeout", Choice.PerRunTimeout,
            "The longest that one answer may take")
      .valueName("TIME");
  To.option("--max-turns", Options.MaxTurns,
            "openai, claude: rounds of tool calls for one answer")
      .between(1, 1000)
      .valueName("N");
  To.option("--runner-program", Options.Program,
            "codex, claude: the program, if it is not in PATH")
      .valueName("FILE");
  To.option("--base-url", Options.BaseUrl,
            "openai: the server, up to /v1 (default $OPENAI_BASE_URL)")
      .valueName("URL");
  To.option("--api-key-env", Options.KeyVariable,
            "openai: the environment variable that holds the key (default: "
            "OPENAI_API_KEY for api.openai.com, and none for other servers)")
      .valueName("NAME");
  To.option("--max-output-tokens", Options.MaxOutputTokens,
            "openai: a limit for each reply (default: the server's)")
      .valueName("N");
  To.option("--token-limit-field", Options.TokenLimitField,
            "openai: what the server calls that limit")
      .oneOf({"max_tokens", "max_completion_tokens"})
      .valueName("NAME");
}

} // namespace kreach
