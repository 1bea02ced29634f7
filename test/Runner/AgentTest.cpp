#include "ScopedVariable.h"
#include "StandIn.h"
#include "Testing.h"
#include "kreach/Runner/Runner.h"
#include "kreach/Support/Json.h"
#include <fmt/core.h>

using namespace kreach;
using namespace kreach::test;

namespace {

/// A stand-in program that records how it was called, then runs \p Body.
struct Agent {
  ScratchDirectory Scratch;
  ScopedVariable Home{"HOME", Scratch.path()}, CodexHome{"CODEX_HOME", ""},
      ClaudeHome{"CLAUDE_CONFIG_DIR", ""};
  RunnerOptions Options;
  Toolbox Tools;
  RunRequest Request{.Prompt = "the prompt", .Tree = Scratch / "tree"};

  Agent(const std::string &Name, const std::string &Body) {
    Options.Name = Name;
    Options.Program = writeScript(
        Scratch / Name, "here=$(dirname \"$0\"); pwd > $here/cwd\n"
                        "printf '%s\\n' \"$@\" > $here/arguments\n"
                        "env > $here/environment\n"
                        "cat $CODEX_HOME/config.toml > $here/config 2>&1\n"
                        "cat >> $here/input\n" +
                            Body);
    Tools.ServerCommand = {"/a b/kreach", "mcp"};
    Request.Tools = &Tools;
  }
  RunResult run() const { return Runner::create(Options)->run(Request); }
  std::string saved(const char *Name) const {
    return readFile(Scratch / Name, MiB);
  }
};

std::string printing(const std::string &Text) {
  return "cat <<'END'\n" + Text + "\nEND";
}

} // namespace

TEST_CASE("codex runs read-only, outside the tree, with the index tools") {
  Agent Codex("codex", printing(R"({"type":"error","message":"a warning"}
not JSON
{"type":"item.completed","item":{"type":"mcp_tool_call","tool":"reach","arguments":{"function":"f"},"result":{"content":[{"text":"reachable"}]}}}
)" + codexEvents("the answer")));
  RunResult Result = Codex.run();
  CHECK(Result.answered());
  CHECK(Result.Answer == "the answer");
  CHECK(Result.Tokens.total() == 110);
  CHECK(Result.Events.at(1).Output == "reachable");
  CHECK_THAT(Codex.saved("input"), has("the prompt"));
  CHECK_THAT(Codex.saved("cwd"), !has(Codex.Scratch.path()));
  CHECK_THAT(Codex.saved("arguments"),
             has("--sandbox\nread-only") && !has("\n-c\n") &&
                 !has("--full-auto") && !has("dangerously"));
  CHECK_THAT(Codex.saved("config"),
             has("project_doc_max_bytes=0") && has("shell_tool=false") &&
                 has(R"(mcp_servers.kreach.command="/a b/kreach")"));

  Codex.Options.Sandbox = "workspace-write";
  Codex.run();
  CHECK_THAT(Codex.saved("arguments"), has("--add-dir"));
  CHECK_THAT(Codex.saved("config"), !has("shell_tool"));
}

TEST_CASE("codex keeps the user's login and provider, and nothing else") {
  Agent Codex("codex", "ls -A $CODEX_HOME > $here/files\n"
                       "echo renewed > $CODEX_HOME/auth.json\n" +
                           printing(codexEvents("the answer")));
  ScopedVariable History("KREACH_HISTORY", "h.db");
  fs::path Home = Codex.Scratch / ".codex";
  std::string Config =
      "model = 'mine'\r\nmodel_provider = 'own'\r\n"
      "notify = ['unwanted']\r\n"
      "developer_instructions = 'unwanted'\r\n"
      "[mcp_servers.unwanted]\r\ncommand = 'x'\r\n"
      "[model_providers.own]\r\nrequires_openai_auth = true\r\n"
      "[model_providers.own.http_headers]\r\nA = 'secret'\r\n";
  writeFile(Home / "config.toml", Config);
  for (const char *Name : {"auth.json", "AGENTS.md", "hooks.json",
                           "../.agents/skills/group/one/SKILL.md"})
    writeFile(Home / Name, "{}");

  CHECK(Codex.run().answered());
  CHECK_THAT(Codex.saved("config"),
             !has("unwanted") && has("model=\"mine\"\nmodel_provider="
                                     "\"own\"\nmodel_providers={ own = { "
                                     "http_headers = { A = \"secret\" }, "
                                     "requires_openai_auth = true } }"));
  CHECK(Codex.saved("files") == "auth.json\nconfig.toml\n");
  CHECK(Codex.saved(".codex/auth.json") == "renewed\n");
  CHECK_THAT(Codex.saved("arguments"), !has("secret"));
  CHECK_THAT(Codex.saved("config"), has("one/SKILL.md\",enabled=false") &&
                                        has("hooks=false") &&
                                        has("\"KREACH_HISTORY\""));
  CHECK_THAT(Codex.saved("environment"), has("no_proxy=localhost,"));

  writeFile(Home / "config.toml",
            "cli_auth_credentials_store = 'keyring'\n" + Config);
  Codex.run();
  CHECK_THAT(Codex.saved("environment"), has("CODEX_HOME=" + Home.string()));
  CHECK_THAT(Codex.saved("arguments"),
             has("--ignore-user-config") && has("model=\"mine\"") &&
                 has("hooks=false") && has("--ephemeral") && !has("unwanted"));
  Codex.Request.TokenLimit = 9000000;
  Codex.run();
  CHECK_THAT(Codex.saved("arguments"), !has("--ephemeral"));

  writeFile(Home / "config.toml", "\nmodel = ");
  CHECK_THROWS_WITH(Codex.run(), has("config.toml:2"));
  for (const char *Mistyped : {"model = \u00e9t\u00e9", "[=]"}) {
    writeFile(Home / "config.toml", Mistyped);
    CHECK_THROWS_WITH(Codex.run(), has("config.toml:1"));
  }
}

TEST_CASE("a turn that codex did not finish is no answer") {
  std::string Message =
      R"({"type":"turn.started"}
{"type":"item.completed","item":{"type":"agent_message","text":"so far"}})";
  Agent Codex("codex", printing(Message + GENERATE("", R"(
{"type":"item.completed","item":{"type":"mcp_tool_call"}}
{"type":"turn.completed"})")));
  RunResult Result = Codex.run();
  CHECK_THAT(Result.Error, has("before it had finished"));
  CHECK(Result.Answer.empty());
}

TEST_CASE("an agent goes on only with room for the worst case") {
  // A round: a request of 30000 tokens, a reply of $reply, and a tool's answer.
  auto [Name, Round, LongestReply] = GENERATE(table<std::string, std::string,
                                                    uint64_t>(
      {{"codex", R"(mkdir -p $CODEX_HOME/sessions/day
[ $n = 1 ] && echo '{"type":"thread.started","thread_id":"t"}'
echo '{"type":"token_usage_record","payload":{"usage":{"input_tokens":30000,"output_tokens":'$reply'},"thread_token_usage":{"input_tokens":'$((n * 30000))',"output_tokens":'$((n * reply))'}}}
{"payload":{"type":"function_call_output","output":"'$answer'"}}' >> $CODEX_HOME/sessions/day/s-t.jsonl)",
        128000},
       {"claude",
        R"(echo '{"type":"assistant","message":{"id":"'$n'","usage":{"input_tokens":30000},"content":[{"type":"tool_use"}]}}
{"type":"stream_event","event":{"type":"message_delta","usage":{"output_tokens":'$reply'}}}
{"type":"user","message":{"content":[{"tool_use_id":"1","content":"'$answer'"}]}}')",
        32000}}));
  auto [Reply, AnswerBytes, Rounds] = GENERATE(
      table<int, int, int>({{10, 1, 3}, {32000, 1, 1}, {10, 60000, 1}}));
  Agent Llm(Name, fmt::format("reply={} answer=$(printf %0{}d 0)\n"
                              "for n in $(seq {}); do\n{}\ndone; sleep 100",
                              Reply, AnswerBytes, Rounds, Round));
  uint64_t Least = Runner::create(Llm.Options)->headroom(Llm.Request);
  CHECK(Least > 2 * LongestReply + Toolbox::AnswerLimit);
  Llm.Request.TokenLimit = Least - 1;
  RunResult Refused = Llm.run();
  CHECK_THAT(Refused.Error, has(fmt::format("room for {} tokens", Least)));
  CHECK(Refused.Tokens.total() == 0);
  CHECK_FALSE(fs::exists(Llm.Scratch / "input"));

  Llm.Request.TokenLimit = Least + 100000;
  RunResult Stopped = Llm.run();
  CHECK(Stopped.How == RunResult::End::OutOfTokens);
  CHECK(Stopped.Tokens.total() == uint64_t(Rounds) * (30000 + Reply));
  CHECK_THAT(Llm.saved(Name == "codex" ? "config" : "environment"),
             has("tool_output_token_limit") || has("OUTPUT_TOKENS=32000"));
}

TEST_CASE("a codex that keeps no count cannot be given a budget") {
  Agent Codex(
      "codex",
      printing(R"({"type":"item.completed","item":{"type":"mcp_tool_call"}}
)" + codexEvents("the answer")));
  CHECK(Codex.run().answered());
  Codex.Request.TokenLimit = 9000000;
  CHECK_THAT(Codex.run().Error, has("leave out --token-budget"));
}

TEST_CASE("a failed turn is no answer, whatever was said before it") {
  Agent Codex("codex",
              printing(codexEvents("partial") +
                       R"({"type":"turn.failed","error":{"message":"429"}})"));
  RunResult Result = Codex.run();
  CHECK(Result.How == RunResult::End::Failed);
  CHECK(Result.Error == "codex failed: 429");
}

TEST_CASE("an agent that hangs, floods or fails leaves no process") {
  auto [Ending, Expected] = GENERATE(
      table<std::string, std::string>({{"sleep 100", "timed out"},
                                       {"yes", "more than the limit"},
                                       {"echo why >&2; exit 3", "3: why"}}));
  Agent Codex("codex", "setsid bash -c 'echo $$ > $0; exec sleep 100' "
                       "$here/stray &\nuntil [ -s $here/stray ]; do sleep .01; "
                       "done\n" +
                           Ending);
  if (Expected == "timed out")
    Codex.Request.Timeout = std::chrono::seconds(2);
  RunResult Result = Codex.run();
  CHECK_FALSE(Result.answered());
  CHECK_THAT(Result.Error, has(Expected));
  CHECK_FALSE(staysAlive(std::stoi(Codex.saved("stray"))));
}

TEST_CASE("an unreadable answer gets exactly one repair request") {
  Agent Codex("codex", "echo >> $here/runs\n" + printing(codexEvents("```")));
  Codex.Request.AnswerSchema = R"({"type": "object"})";
  RunResult Result = Codex.run();
  CHECK(Result.How == RunResult::End::Unreadable);
  CHECK(Codex.saved("runs").size() == 2);
  CHECK(Result.Tokens.total() == 220);
  CHECK_THAT(Codex.saved("input"), has("````text\n```\n````"));
}

TEST_CASE("claude gets kreach's tools, the user's provider and nothing else") {
  Agent Claude(
      "claude",
      "cp settings.json $here/settings\n" +
          printing(
              R"({"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Read","input":{}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","content":"text"}]}}
{"type":"result","subtype":"success","structured_output":{"a":1},"usage":{"input_tokens":5,"cache_read_input_tokens":20,"output_tokens":2}})"));
  Claude.Request.AnswerSchema = R"({"type": "object", "required": ["a"]})";
  writeFile(Claude.Scratch / ".claude/settings.json",
            R"({"model": "mine", "hooks": {}, "outputStyle": "unwanted", "env":
                {"A_KEY": "secret", "CLAUDE_CODE_DISABLE_ATTACHMENTS": "0"}})");
  RunResult Result = Claude.run();
  CHECK(parseJson(Result.Answer, "answer")["a"] == 1);
  CHECK(Result.Tokens.total() == 27);
  CHECK(Result.Events.at(1).Output == "text");
  CHECK_THAT(Claude.saved("cwd"), !has(Claude.Scratch.path()));
  CHECK_THAT(Claude.saved("arguments"),
             has("--tools\n\n") && has("--setting-sources\n\n") &&
                 has("--strict-mcp-config") && has("/a b/kreach") &&
                 has("--disable-slash-commands") && !has("secret"));
  CHECK(dumpJson(parseJson(Claude.saved("settings"), "settings"), -1) ==
        R"({"disableAllHooks":true,"env":{"A_KEY":"secret"},"model":"mine"})");
  CHECK_THAT(Claude.saved("environment"),
             has("CLAUDE_CODE_DISABLE_ATTACHMENTS=1"));
}

TEST_CASE("claude's failures are not taken for answers") {
  auto [Event, Expected] = GENERATE(table<std::string, std::string>(
      {{R"({"type":"result","subtype":"error_max_turns"})", "--max-turns"},
       {R"({"type":"result","subtype":"success","is_error":true,"result":"Log in"})",
        "Log in"},
       {R"({"type":"result","subtype":"success","result":"prose"})", "no JSON"},
       {R"({"type":"result","subtype":"success","result":"{}","stop_reason":"max_tokens"})",
        "cut off"},
       {R"({"type":"user","message":{"content":[{"text":"Output token limit hit."}]}}
{"type":"result","subtype":"success","result":"{}"})",
        "cut off"},
       {"{}", "without a result"}}));
  Agent Claude("claude", printing(Event));
  Claude.Request.AnswerSchema = R"({"type": "object"})";
  RunResult Result = Claude.run();
  CHECK_FALSE(Result.answered());
  CHECK_THAT(Result.Error, has(Expected));
}

TEST_CASE("claude is asked for a last answer when it runs out of room") {
  std::string Ending = GENERATE(
      R"("subtype":"error_max_turns")",
      R"("subtype":"success","is_error":true,"result":"Prompt is too long")");
  Agent Claude(
      "claude",
      "if grep -q allowedTools $here/arguments; then\n" +
          printing(
              R"({"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"reach"},{"type":"tool_use","id":"2","name":"grep"}]}}
{"type":"user","message":{"content":[{"tool_use_id":"1","content":"only root"},{"tool_use_id":"2","content":")" +
              std::string(500, 'x') + R"("}]}}
{"type":"result",)" +
              Ending + "}") +
          "\nelse\n" +
          printing(R"({"type":"result","subtype":"success","result":"No."})") +
          "\nfi");
  Claude.Tools.add({"reach"});
  CHECK(Claude.run().Answer == "No.");
  CHECK_THAT(Claude.saved("input"), has("only root") && has("No more tool"));
  CHECK((Claude.saved("input").find("xxx") == std::string::npos) ==
        Ending.ends_with("long\""));
}

TEST_CASE("the model that claude turned to is the one recorded") {
  auto [Answering, Changed] = GENERATE(
      table<std::string, bool>({{"large-20260101", false}, {"other", true}}));
  Agent Claude(
      "claude",
      printing(R"({"type":"system","subtype":"init","model":"large[1m]"}
{"type":"assistant","message":{"model":")" +
               Answering + R"("}}
{"type":"assistant","message":{"model":"<synthetic>"}}
{"type":"result","subtype":"success","result":"No."})"));
  Claude.Options.Llm = "large";
  RunResult Result = Claude.run();
  CHECK(Result.Llm == Answering);
  CHECK(std::ranges::count(Result.Events, "warning", &RunEvent::Kind) ==
        int(Changed));
}

TEST_CASE("a runner that cannot work is refused at once") {
  CHECK_THROWS_WITH(Runner::create({.Name = "codex", .Program = "/no/codex"}),
                    has("--runner-program"));
  CHECK_THROWS_WITH(Runner::create({.Name = "openai", .BaseUrl = "localhost"}),
                    has("--base-url"));
}

TEST_CASE("durations") {
  using namespace std::chrono_literals;
  CHECK(parseDuration("90", "-t") == 90s);
  CHECK(parseDuration("1h30m", "-t") == 90min);
  CHECK(parseDuration("1.5H", "-t") == 90min);
  for (const char *Bad : {"", "0", "-5m", "5x", "m", "1e99h"})
    CHECK_THROWS_WITH(parseDuration(Bad, "-t"), has("not a length of time"));
}
