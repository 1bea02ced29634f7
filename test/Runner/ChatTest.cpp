#include "Chat.h"
#include "ChatClient.h"
#include "ScopedVariable.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("the model's tool calls are answered, bad ones with the reason") {
  Chat Llm({chatToolCall("echo", R"({"text": 42})"), chatToolCall("echo", "{}"),
            chatToolCall("echo", "{oops"), chatToolCall("rm", "{}"),
            GoodReply});
  RunResult Result = Llm.run();
  CHECK(Result.Answer == "{\n  \"a\": 1\n}");
  CHECK(Result.Tokens.total() == 500050);
  CHECK(Llm.Server.requests()[0].Target == "/v1/chat/completions");
  CHECK_FALSE(Llm.sent(0).contains("response_format"));
  Json Messages = Llm.sent(4)["messages"];
  CHECK(Messages[2]["content"] == "42");
  CHECK(Messages[2]["tool_call_id"] == "call-1");
  CHECK_THAT(Messages[4].dump(), has("bad arguments"));
  CHECK_THAT(Messages[6].dump(), has("not a JSON object"));
  CHECK_THAT(Messages[8].dump(), has("no tool named rm"));
}

TEST_CASE("a model that never stops calling tools is made to answer") {
  Chat Llm({chatToolCall("echo", "{}"), chatToolCall("echo", "{}"), GoodReply});
  SECTION("by turns") { Llm.Options.MaxTurns = 2; }
  SECTION("by tokens") { Llm.Request.TokenLimit = 310000; }
  CHECK(Llm.run().answered());
  CHECK(Llm.sent(1).contains("tools"));
  CHECK_FALSE(Llm.sent(2).contains("tools"));
  CHECK(Llm.sent(2).contains("response_format"));
}

TEST_CASE("the repair request carries the schema") {
  Chat Llm({chatAnswer(R"({"b": 1})"), GoodReply});
  CHECK(Llm.run().answered());
  CHECK(Llm.sent(1).contains("response_format"));
  CHECK_THAT(Llm.sent(1).dump(), has("Missing required property"));
}

TEST_CASE("a server without tools or schemas is used without them") {
  Chat Llm({{400, R"({"error":{"message":"does not support tools"}})"},
            {400, R"({"error":"unknown field response_format"})"},
            GoodReply});
  CHECK(Llm.run().answered());
  CHECK(Llm.sent(2).size() == 1);
}

TEST_CASE("retries follow the server's word") {
  SECTION("a short wait is waited") {
    Chat Llm({{429, "", {{"Retry-After", "0"}}},
              {503, "", {{"Retry-After", "Mon, 01 Jan 2001 00:00:00 GMT"}}},
              GoodReply});
    CHECK(Llm.run().answered());
  }
  SECTION("a wait past the deadline is not cut short") {
    Chat Llm(
        {{429,
          "",
          {{"Retry-After", GENERATE("7200", "Fri, 01 Jan 2100 00:00:00 GMT")}}},
         GoodReply});
    CHECK(Llm.run().How == RunResult::End::TimedOut);
    CHECK(Llm.Server.requests().size() == 1);
  }
  SECTION("what waiting cannot cure is tried once") {
    Chat Llm({GENERATE(MockReply{429, "insufficient_quota"},
                       MockReply{400, "unknown model"},
                       MockReply{200, "<html>"}, MockReply{200, "{}"}),
              GoodReply});
    CHECK(Llm.run().How == RunResult::End::Failed);
    CHECK(Llm.Server.requests().size() == 1);
  }
  SECTION("a server that hangs meets the deadline") {
    Chat Llm({{.How = MockReply::Fault::Hang}});
    Llm.Request.Timeout = std::chrono::milliseconds(200);
    CHECK(Llm.run().How == RunResult::End::TimedOut);
  }
}

TEST_CASE("the key goes in the header and nowhere else") {
  setenv("KREACH_TEST_KEY", "made-up-test-key", 1);
  Chat Llm({{401, R"({"error":{"message":"bad key made-up-test-key"}})"}});
  RunResult Result = Llm.run();
  unsetenv("KREACH_TEST_KEY");
  CHECK(Llm.Server.requests()[0].Headers["authorization"] ==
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
  Chat Llm({{401}});
  ScopedVariable Key("OPENAI_API_KEY", "made-up-test-key"),
      Url("OPENAI_BASE_URL", Llm.Server.url("/v1?api-version=1"));
  Llm.Options = {.Name = "openai"};
  CHECK_THAT(Llm.run().Error, has("--api-key-env"));
  Llm.Options.KeyVariable = "OPENAI_API_KEY";
  Llm.run();
  std::vector<MockRequest> Sent = Llm.Server.requests();
  CHECK(Sent.at(0).Target == "/v1/chat/completions?api-version=1");
  CHECK_FALSE(Sent[0].Headers.contains("authorization"));
  CHECK(Sent.at(1).Headers["authorization"] == "Bearer made-up-test-key");
}

TEST_CASE("a reply that was cut off is no answer, however whole it looks") {
  Chat Llm({GENERATE(replyEnding("length", R"({"a": 1})"),
                     replyEnding("abort", R"({"a": 1})"),
                     replyEnding("stop", R"(<think>Perhaps {"a": 1}, but)"),
                     replyEnding("", R"([THINK]Perhaps {"a": 1}, but)"))});
  RunResult Result = Llm.run();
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
  Chat Llm({replyEnding("stop", Said)});
  Llm.Request.AnswerSchema.clear();
  CHECK(Llm.run().Answer == Answer);
}

TEST_CASE("a run keeps to its tokens") {
  using enum RunResult::End;
  SECTION("nothing is sent if the prompt does not fit") {
    Chat Llm({GoodReply});
    Llm.Request.TokenLimit = 300;
    RunResult Result = Llm.run();
    CHECK(Result.How == OutOfTokens);
    CHECK(Result.Tokens.total() == 0);
    CHECK(Llm.Server.requests().empty());
  }
  SECTION("a reply may take what is left, or the user's lower limit") {
    Chat Llm({replyEnding("length", "Perhaps", 100, 4700)});
    Llm.Request.TokenLimit = 5000;
    CHECK(Llm.run().How == OutOfTokens);
    CHECK(Llm.sent(0)["max_tokens"] > 4000);
    CHECK(Llm.sent(0)["max_tokens"] <= 4900);
    Llm.Options.MaxOutputTokens = 1000;
    CHECK(Llm.run().How == Failed);
    CHECK(Llm.sent(1)["max_tokens"] == 1000);
  }
  SECTION("a repair that does not fit is not asked for") {
    Chat Llm({chatAnswer("prose"), GoodReply});
    Llm.Request.TokenLimit = 150000;
    CHECK(Llm.run().How == OutOfTokens);
    CHECK(Llm.Server.requests().size() == 1);
  }
  SECTION("a server may know the limit by another name, or have a lower one") {
    Chat Llm({{400, "Unsupported: Use 'max_completion_tokens' instead."},
              {400, "max_tokens is too large"},
              GoodReply});
    Llm.Request.TokenLimit = 9000000;
    CHECK(Llm.run().answered());
    CHECK(Llm.sent(1).contains("max_completion_tokens"));
    CHECK_THAT(Llm.sent(2).dump(), !has("_tokens") && has("tools"));
  }
}

TEST_CASE("a tool's answer is bounded") {
  Toolbox Tools;
  Tools.add(
      {"flood", "", "{}", [](const Json &) { return std::string(MiB, 'x'); }});
  std::string Text = Tools.call("flood", Json()).Text;
  CHECK(Text.size() <= Toolbox::AnswerLimit);
  CHECK(Text.ends_with("ask for less]"));
}
