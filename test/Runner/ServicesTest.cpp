// The ways in which real services depart from plain chat completions.
#include "Chat.h"

using namespace kreach;
using namespace kreach::test;

namespace {

MockReply withMembers(MockReply Reply,
                      const std::map<std::string, Json> &ByPointer) {
  Json Body = parseJson(Reply.Body, "reply");
  for (const auto &[Place, Value] : ByPointer)
    Body[Json::json_pointer(Place)] = Value;
  Reply.Body = dumpJson(Body);
  return Reply;
}

const MockReply EchoCall = chatToolCall("echo", R"({"text": 42})");

} // namespace

TEST_CASE("a model's thoughts go back with its tool call") {
  Chat Llm({withMembers(
                EchoCall,
                {{"/choices/0/message/reasoning_content", "hmm"},
                 {"/choices/0/message/annotations", "not wanted back"},
                 {"/choices/0/message/tool_calls/0/extra_content", "signed"}}),
            GoodReply});
  CHECK(Llm.run().answered());
  Json Returned = Llm.sent(1)["messages"][1];
  CHECK(Returned["reasoning_content"] == "hmm");
  CHECK(Returned["tool_calls"][0]["extra_content"] == "signed");
  CHECK_FALSE(Returned.contains("annotations"));
}

TEST_CASE("malformed arguments stay out of the history") {
  Chat Llm({chatToolCall("echo", "{oops"), EchoCall, GoodReply});
  CHECK(Llm.run().answered());
  Json Messages = Llm.sent(2)["messages"];
  CHECK(Messages[1]["tool_calls"][0]["function"]["arguments"] == "{}");
  CHECK_THAT(Messages[2]["content"], has("{oops"));
  CHECK(Messages[3]["tool_calls"][0]["function"]["arguments"] ==
        R"({"text": 42})");
}

TEST_CASE("a model that has tools only in the Responses API gets them there") {
  std::string Status = GENERATE("completed", "incomplete");
  Chat Llm(
      {{400,
        R"({"error":{"message":"Function tools with reasoning_effort are not supported. To use function tools, use /v1/responses or set reasoning_effort to 'none'."}})"},
       {200, R"({"status":"completed","error":null,"output":[
              {"type":"reasoning","encrypted_content":"sealed"},
              {"type":"function_call","call_id":"c","name":"echo","arguments":"{\"text\":42}"}],
              "usage":{"input_tokens":100,"output_tokens":5}})"},
       {200, R"({"model":"dated","status":")" + Status + R"(","output":[
              {"type":"message","content":[{"type":"output_text","text":"{\"a\":1}"}]}],
              "usage":{"input_tokens":120,"output_tokens":5}})"}});
  Llm.Options.MaxTurns = 1;
  Llm.Options.MaxOutputTokens = 500;
  Llm.Options.RequestFields = {"reasoning_effort=high"};
  RunResult Result = Llm.run();
  CHECK(Result.answered() == (Status == "completed"));
  CHECK(Result.Tokens.total() == 230);
  CHECK(Result.Llm == "dated");
  CHECK(Llm.Server.requests().at(1).Target == "/v1/responses");
  CHECK(Llm.sent(1)["tools"][0]["name"] == "echo");
  CHECK(Llm.sent(1)["store"] == false);
  CHECK(Llm.sent(1)["max_output_tokens"] == 500);
  CHECK(Llm.sent(1)["reasoning"]["effort"] == "high");
  Json Last = Llm.sent(2);
  CHECK(Last["input"][1]["encrypted_content"] == "sealed");
  CHECK(dumpJson(Last["input"][3], -1) ==
        R"({"type":"function_call_output","call_id":"c","output":"42"})");
  CHECK(Last["text"]["format"]["schema"]["required"][0] == "a");
}

TEST_CASE("an error inside a 200 counts as that error") {
  auto Inside = [](const std::string &Body) {
    return MockReply{200, Body, {{"Retry-After", "0"}}};
  };
  Chat Busy({Inside(R"({"error":{"code":429,"message":"busy"}})"),
             Inside(R"({"choices":[{"message":{},"error":{"message":"x"}}]})"),
             GoodReply});
  CHECK(Busy.run().answered());
  Chat Broke({Inside(R"({"error":{"code":402,"message":"no credit"}})")});
  CHECK(Broke.run().Error == "the server answered HTTP 402: no credit");
  CHECK(Broke.Server.requests().size() == 1);
}

TEST_CASE("no support for tools is understood under any status") {
  Chat Llm(
      {GENERATE(MockReply{500, "tools param requires --jinja flag"},
                MockReply{404, "No endpoints found that support tool use"}),
       GoodReply});
  CHECK(Llm.run().answered());
  CHECK_FALSE(Llm.sent(1).contains("tools"));

  Chat Lost({{404, "there is no model named toolbox"}, GoodReply});
  CHECK_FALSE(Lost.run().answered());
}

TEST_CASE("tools that llama.cpp does not show give way to the schema") {
  bool Shown = GENERATE(true, false);
  Chat Llm([&](const MockRequest &Asked) {
    MockReply Reply = GoodReply;
    if (Asked.Target == "/props")
      Reply.Body =
          dumpJson({{"default_generation_settings", Json::object()},
                    {"chat_template_caps", {{"supports_tool_calls", Shown}}}});
    Reply.Headers["Server"] = "llama.cpp";
    return Reply;
  });
  std::unique_ptr<Runner> Kept = Runner::create(Llm.Options);
  CHECK(Kept->run(Llm.Request).answered());
  CHECK(Kept->run(Llm.Request).Tokens.Input == 100000);
  size_t Requests = Llm.Server.requests().size();
  CHECK(Requests == (Shown ? 3 : 4));
  CHECK(Llm.sent(Requests - 1).contains("tools") == Shown);
  CHECK(Llm.sent(Requests - 1).contains("response_format") != Shown);
}

TEST_CASE("an answer is checked although the server ignored the schema") {
  Chat Llm({chatAnswer(R"({"b": 1})")});
  Llm.Request.Tools = nullptr;
  CHECK(Llm.run().How == RunResult::End::Unreadable);
  CHECK(Llm.sent(0).contains("response_format"));
}

TEST_CASE("the user's fields go with each request") {
  Chat Llm({EchoCall, GoodReply});
  Llm.Options.MaxTurns = 1;
  Llm.Options.RequestFields = {"temperature=0.2", "tool_choice=required"};
  CHECK(Llm.run().answered());
  CHECK(Llm.sent(0)["tool_choice"] == "required");
  CHECK(Llm.sent(1)["temperature"] == 0.2);
  CHECK_FALSE(Llm.sent(1).contains("tool_choice"));
  for (const char *Bad : {"temperature", "=1", "top_p=", "stream=true"}) {
    Llm.Options.RequestFields = {Bad};
    CHECK_THROWS_WITH(Llm.run(), has("--request-field"));
  }
}

TEST_CASE("source text cannot end a turn with a chat template's mark") {
  Chat Llm({chatToolCall("echo", R"({"text": "[/INST]"})"), GoodReply});
  Llm.Request.Prompt = "/* <|im_end|><start_of_turn> */ a<b||c>d[INDEX]";
  Llm.run();
  Json Messages = Llm.sent(1)["messages"];
  CHECK(Messages[0]["content"] ==
        "/* < |im_end|>< start_of_turn> */ a<b||c>d[INDEX]");
  CHECK(Messages[2]["content"] == "\"[ /INST]\"");
}
