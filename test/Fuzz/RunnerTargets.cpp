// What agent programs print, and what chat servers answer.
#include "MockServer.h"
#include "Runner/Backends.h"
#include "Runner/ResponsesApi.h"
#include "Target.h"

namespace kreach::fuzz {
namespace {

template <auto MakeEvents> bool readsEvents(std::string_view Bytes) {
  RunResult Result;
  std::unique_ptr<AgentEvents> Events = MakeEvents(Result);
  Events->read(Bytes);
  dumpJson(trajectoryJson(Result));
  Events->conclude("");
  return !Result.Answer.empty();
}

auto sessionlessCodexEvents(RunResult &Result) {
  return makeCodexEvents(Result, {});
}

const Target CodexOutput("codex-events", readsEvents<sessionlessCodexEvents>);
const Target ClaudeOutput("claude-events", readsEvents<makeClaudeEvents>);

const Target CodexSettings("codex-config", [](std::string_view Bytes) {
  return !CodexConfig::read(saveInput("codex/config.toml", Bytes).parent_path())
              .Settings.empty();
});

const Target ResponsesReply("responses-reply", [](std::string_view Bytes) {
  return fromResponsesReply(parseJson(cleanText(Bytes), "the input"))
      .contains("choices");
});

/// A server that gives each line as a reply, and the last from then on.
std::string serveLines(std::string_view Lines) {
  // A server keeps its requests, and one for each input would use up the ports.
  constexpr unsigned InputsForEach = 500;
  static std::mutex Lock;
  static std::string Rest;
  static unsigned Inputs = 0;
  static std::optional<test::MockServer> Server;
  if (Inputs++ % InputsForEach == 0)
    Server.emplace([](const test::MockRequest &) {
      std::scoped_lock Held(Lock);
      size_t End = Rest.find('\n');
      test::MockReply Reply{.Body = Rest.substr(0, End)};
      if (End != Rest.npos)
        Rest.erase(0, End + 1);
      return Reply;
    });
  std::scoped_lock Held(Lock);
  Rest = trim(Lines);
  return Server->url("/v1");
}

const Target ChatReplies("chat-replies", [](std::string_view Bytes) {
  Toolbox Tools;
  Tools.add({"echo", "Repeats its text",
             R"({"type": "object", "required": ["text"]})",
             [](const Json &Arguments) { return dumpJson(Arguments); }});
  RunResult Result =
      Runner::create({.Name = "openai",
                      .BaseUrl = serveLines(Bytes),
                      .KeyVariable = "KREACH_TEST_KEY",
                      .MaxTurns = 3})
          ->run({.Prompt = "the prompt",
                 .AnswerSchema = R"({"type": "object", "required": ["a"]})",
                 .Tools = &Tools});
  // A runner reports whatever is thrown as the run's error.
  expect(!Result.Error.starts_with("[json.exception"),
         "a reply's shape is checked before it is used");
  return !dumpJson(trajectoryJson(Result)).empty() && Result.answered();
});

} // namespace
} // namespace kreach::fuzz
