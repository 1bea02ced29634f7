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
  SECTION("by tokens") { Model.Request.TokenLimit = 200300; }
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

TEST_CASE("a prompt that the server cut is noticed") {
  Chat Model({GoodReply});
  CHECK_THAT(dumpJson(trajectoryJson(Model.run())), !has("cut the prompt"));
  Model.Request.Prompt.assign(MiB, 'x');
  CHECK_THAT(Model.run().Events.at(2).Output, has("cut the prompt"));
}

TEST_CASE("a tool's answer is bounded") {
  Toolbox Tools;
  Tools.add(
      {"flood", "", "{}", [](const Json &) { return std::string(MiB, 'x'); }});
  std::string Text = Tools.call("flood", Json()).Text;
  CHECK(Text.size() <= Toolbox::AnswerLimit);
  CHECK(Text.ends_with("ask for less]"));
}
