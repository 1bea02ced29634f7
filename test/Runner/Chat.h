// The openai runner, with one tool, against a mock server.
#pragma once

#include "StandIn.h"
#include "Testing.h"
#include "kreach/Runner/Runner.h"
#include "kreach/Support/Json.h"

namespace kreach::test {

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
    addEcho();
  }
  explicit Chat(MockServer::Handler Answer) : Server(std::move(Answer)) {
    addEcho();
  }
  void addEcho() {
    Tools.add({"echo", "Repeats", R"({"type":"object","required":["text"]})",
               [](const Json &Given) { return Given["text"].dump(); }});
  }
  RunResult run() const { return Runner::create(Options)->run(Request); }
  Json sent(size_t Number) const {
    return parseJson(Server.requests().at(Number).Body, "request");
  }
};

inline const MockReply GoodReply =
    chatAnswer("Here:\n```json\n{\"a\": 1}\n```");

inline MockReply replyEnding(const std::string &Reason, const std::string &Text,
                             unsigned Read = 100, unsigned Written = 10) {
  Json Choice{{"message", {{"content", Text}}}, {"finish_reason", Reason}};
  return {.Body = dumpJson(
              {{"choices", Json::array({Choice})},
               {"usage",
                {{"prompt_tokens", Read}, {"completion_tokens", Written}}}})};
}

} // namespace kreach::test
