#include "ChatClient.h"
#include "ScopedVariable.h"
#include "StandIn.h"
#include "Testing.h"
#include "kreach/Runner/Runner.h"
#include "kreach/Support/Json.h"

using namespace kreach;
using namespace kreach::test;

namespace {

struct Chat {
  MockServer Server;
  RunnerOptions Options{.Name = "openai",
                        .BaseUrl = Server.url("/v1/"),
                        .KeyVariable = "KREACH_TEST_KEY"};
  Toolbox Tools;
  RunRequest Request{.Prompt = "the prompt",
                     .AnswerSchema = R"({"type":"object","required":["a"]})",
                     .Tools = &Tools};

  explicit Chat(std::vector<MockReply> Script) : Server(std::move(Script)) {
    Tools.add({"echo", "Repeats", R"({"type":"object","required":["text"]})",
               [](const Json &Given) { return Given["text"].dump(); }});
  }
  RunResult run() const { return Runner::create(Options)->run(Request); }
  Json sent(size_t Number) const {
    return parseJson(Server.requests().at(Number).Body, "request");
  }
};

const MockReply GoodReply = chatAnswer("Here:\n```json\n{\"a\": 1}\n```");

MockReply replyEnding(const std::string &Reason, const std::string &Text,
                      unsigned Read = 100, unsigned Written = 10) {
  Json Choice{{"message", {{"content", Text}}}, {"finish_reason", Reason}};
  return {.Body = dumpJson(
              {{"choices", Json::array({Choice})},
               {"usage",
                {{"prompt_tokens", Read}, {"completion_tokens", Written}}}})};
}

} // namespace

TEST_CASE("the model's tool calls are answered, bad ones with the reason") {
  Chat Model({chatToolCall("echo", R"({"text": 42})"),
              chatToolCall("echo", "{}"), chatToolCall("echo", "{oops"),
              chatToolCall("rm", "{}"), GoodReply});
  RunResult Result = Model.run();
  CHECK(Result.Answer == "{\n  \"a\": 1\n}");
  CHECK(Result.Tokens.total() == 500050);
  CHECK(Model.Server.requests()[0].Target == "/v1/chat/completions");
  CHECK_FALSE(Model.sent(0).contains("response_format"));
  Json Messages = Model.sent(4)["messages"];
  CHECK(Messages[2]["content"] == "42");
  CHECK(Messages[2]["tool_call_id"] == "call-1");
  CHECK_THAT(Messages[4].dump(), has("bad arguments"));
  CHECK_THAT(Messages[6].dump(), has("not a JSON object"));
  CHECK_THAT(Messages[8].dump(), has("no tool named rm"));
}

TEST_CASE("a model that never stops calling tools is made to answer") {
  Chat Model(
      {chatToolCall("echo", "{}"), chatToolCall("echo", "{}"), GoodReply});
  SECTION("by turns") { Model.Options.MaxTurns = 2; }
  SECTION("by tokens") { Model.Request.TokenLimit = 310000; }
  CHECK(Model.run().answered());
  CHECK(Model.sent(1).contains("tools"));
  CHECK_FALSE(Model.sent(2).contains("tools"));
  CHECK(Model.sent(2).contains("response_format"));
}

TEST_CASE("the repair request carries the schema") {
  Chat Model({chatAnswer(R"({"b": 1})"), GoodReply});
  CHECK(Model.run().answered());
  CHECK(Model.sent(1).contains("response_format"));
  CHECK_THAT(Model.sent(1).dump(), has("Missing required property"));
}

TEST_CASE("a server without tools or schemas is used without them") {
  Chat Model({{400, R"({"error":{"message":"does not support tools"}})"},
              {400, R"({"error":"unknown field response_format"})"},
              GoodReply});
  CHECK(Model.run().answered());
  CHECK(Model.sent(2).size() == 1);
}

TEST_CASE("retries follow the server's word") {
  SECTION("a short wait is waited") {
    Chat Model({{429, "", {{"Retry-After", "0"}}},
                {503, "", {{"Retry-After", "Mon, 01 Jan 2001 00:00:00 GMT"}}},
                GoodReply});
    CHECK(Model.run().answered());
  }
  SECTION("a wait past the deadline is not cut short") {
    Chat Model(
        {{429,
          "",
          {{"Retry-After", GENERATE("7200", "Fri, 01 Jan 2100 00:00:00 GMT")}}},
         GoodReply});
    CHECK(Model.run().How == RunResult::End::TimedOut);
    CHECK(Model.Server.requests().size() == 1);
  }
  SECTION("what waiting cannot cure is tried once") {
    Chat Model({GENERATE(MockReply{429, "insufficient_quota"},
                         MockReply{400, "exceeds the context size"},
                         MockReply{200, "<html>"}, MockReply{200, "{}"}),
                GoodReply});
    CHECK(Model.run().How == RunResult::End::Failed);
    CHECK(Model.Server.requests().size() == 1);
  }
  SECTION("a server that hangs meets the deadline") {
    Chat Model({{.How = MockReply::Fault::Hang}});
    Model.Request.Timeout = std::chrono::milliseconds(200);
    CHECK(Model.run().How == RunResult::End::TimedOut);
  }
}

TEST_CASE("the key goes in the header and nowhere else") {
  setenv("KREACH_TEST_KEY", "made-up-test-key", 1);
  Chat Model({{401, R"({"error":{"message":"bad key made-up-test-key"}})"}});
  RunResult Result = Model.run();
  unsetenv("KREACH_TEST_KEY");
  CHECK(Model.Server.requests()[0].Headers["authorization"] ==
        "Bearer made-up-test-key");
  CHECK_THAT(dumpJson(trajectoryJson(Result)),
             has("bad key [key]") && !has("made-up-test-key"));
}

TEST_CASE("OpenAI's key is for OpenAI alone") {
  auto VariableFor = [](const char *Url, const char *Named = "") {
    return keyVariableFor(HttpUrl::parse(Url).value(), {.KeyVariable = Named});
  };
  CHECK(VariableFor("https://api.openai.com/v1") == "OPENAI_API_KEY");
  CHECK(VariableFor("HTTPS://EU.API.OpenAI.com:443") == "OPENAI_API_KEY");
  CHECK(VariableFor("http://host.example", "MY_KEY") == "MY_KEY");
  CHECK(VariableFor(GENERATE("http://api.openai.com/v1",
                             "https://api.openai.com.example/v1",
                             "https://api.openai.com@host.example/v1",
                             "https://host.example/api.openai.com",
                             "https://host.example?.api.openai.com",
                             "https://notapi.openai.com"))
            .empty());
}

TEST_CASE("another server gets OpenAI's key only if the user names it") {
  Chat Model({{401}});
  ScopedVariable Key("OPENAI_API_KEY", "made-up-test-key"),
      Url("OPENAI_BASE_URL", Model.Server.url("/v1?api-version=1"));
  Model.Options = {.Name = "openai"};
  CHECK_THAT(Model.run().Error, has("--api-key-env"));
  Model.Options.KeyVariable = "OPENAI_API_KEY";
  Model.run();
  std::vector<MockRequest> Sent = Model.Server.requests();
  CHECK(Sent.at(0).Target == "/v1/chat/completions?api-version=1");
  CHECK_FALSE(Sent[0].Headers.contains("authorization"));
  CHECK(Sent.at(1).Headers["authorization"] == "Bearer made-up-test-key");
}

TEST_CASE("a reply that was cut off is no answer, however whole it looks") {
  Chat Model({GENERATE(replyEnding("length", R"({"a": 1})"),
                       replyEnding("abort", R"({"a": 1})"),
                       replyEnding("stop", R"(<think>Perhaps {"a": 1}, but)"),
                       replyEnding("", R"([THINK]Perhaps {"a": 1}, but)"))});
  RunResult Result = Model.run();
  CHECK(Result.How == RunResult::End::Failed);
  CHECK_THAT(Result.Error, has("cut off"));
  CHECK(Result.Answer.empty());
  CHECK(Result.Tokens.total() == 110);
}

TEST_CASE("thinking is no part of an answer") {
  auto [Said, Answer] = GENERATE(table<std::string, std::string>(
      {{"<think>Perhaps yes.</think>\nNo.", "No."},
       {"Perhaps yes.\n</think>\n\nNo.", "No."},
       {R"({"quote": "</think>"})", R"({"quote": "</think>"})"}}));
  Chat Model({replyEnding("stop", Said)});
  Model.Request.AnswerSchema.clear();
  CHECK(Model.run().Answer == Answer);
}

TEST_CASE("a run keeps to its tokens") {
  using enum RunResult::End;
  SECTION("nothing is sent if the prompt does not fit") {
    Chat Model({GoodReply});
    Model.Request.TokenLimit = 300;
    RunResult Result = Model.run();
    CHECK(Result.How == OutOfTokens);
    CHECK(Result.Tokens.total() == 0);
    CHECK(Model.Server.requests().empty());
  }
  SECTION("a reply may take what is left, or the user's lower limit") {
    Chat Model({replyEnding("length", "Perhaps", 100, 4700)});
    Model.Request.TokenLimit = 5000;
    CHECK(Model.run().How == OutOfTokens);
    CHECK(Model.sent(0)["max_tokens"] > 4000);
    CHECK(Model.sent(0)["max_tokens"] <= 4900);
    Model.Options.MaxOutputTokens = 1000;
    CHECK(Model.run().How == Failed);
    CHECK(Model.sent(1)["max_tokens"] == 1000);
  }
  SECTION("a repair that does not fit is not asked for") {
    Chat Model({chatAnswer("prose"), GoodReply});
    Model.Request.TokenLimit = 150000;
    CHECK(Model.run().How == OutOfTokens);
    CHECK(Model.Server.requests().size() == 1);
  }
  SECTION("a server may know the limit by another name, or have a lower one") {
    Chat Model({{400, "Unsupported: Use 'max_completion_tokens' instead."},
                {400, "max_tokens is too large"},
                GoodReply});
    Model.Request.TokenLimit = 9000000;
    CHECK(Model.run().answered());
    CHECK(Model.sent(1).contains("max_completion_tokens"));
    CHECK_THAT(Model.sent(2).dump(), !has("_tokens") && has("tools"));
  }
}

TEST_CASE("an answer to a prompt that the server cut is not taken") {
  Chat Model({replyEnding("stop", R"({"a": 1})", 4096)});
  CHECK(Model.run().answered());
  Model.Request.Prompt.assign(40000, 'x');
  CHECK_THAT(Model.run().Error, has("cut the prompt"));
}

TEST_CASE("a tool's answer is bounded") {
  Toolbox Tools;
  Tools.add(
      {"flood", "", "{}", [](const Json &) { return std::string(MiB, 'x'); }});
  std::string Text = Tools.call("flood", Json()).Text;
  CHECK(Text.size() <= Toolbox::AnswerLimit);
  CHECK(Text.ends_with("ask for less]"));
}
