#include "RunnerOptions.h"

namespace kreach {

void addRunnerOptions(Command &To, RunnerChoice &Choice) {
  RunnerOptions &Options = Choice.Options;
  To.option("--runner NAME", Options.Name,
            "Codex CLI, Claude Code, or any chat-completions server")
      .oneOf({"codex", "claude", "openai"});
  To.option("--model NAME", Options.Llm,
            "The model, if not the runner's default");
  To.option("--per-run-timeout TIME", Choice.PerRunTimeout,
            "The longest that one answer may take");
  To.option("--max-turns N", Options.MaxTurns,
            "openai, claude: rounds of tool calls for one answer")
      .between(1, 1000);
  To.option("--runner-program FILE", Options.Program,
            "codex, claude: the program, if it is not in PATH");
  To.option("--base-url URL", Options.BaseUrl,
            "openai: the server, up to /v1 (default $OPENAI_BASE_URL)");
  To.option("--api-key-env NAME", Options.KeyVariable,
            "openai: the environment variable that holds the key (default: "
            "OPENAI_API_KEY for api.openai.com, and none for other servers)");
  To.option("--max-output-tokens N", Options.MaxOutputTokens,
            "openai: a limit for each reply (default: the server's)");
  To.option("--token-limit-field NAME", Options.TokenLimitField,
            "openai: what the server calls that limit")
      .oneOf({"max_tokens", "max_completion_tokens"});
  To.option("--request-field NAME=VALUE", Options.RequestFields,
            "openai: more for each request, such as temperature=0.2; may be "
            "repeated");
}

} // namespace kreach
