// Conversations that do not fit the model's context.
#include "Chat.h"
#include "kreach/Support/Text.h"
#include <numeric>

using namespace kreach;
using namespace kreach::test;

namespace {

std::string words(size_t Count) {
  return join(std::vector<std::string>(Count, "ab"), " ");
}

/// A server on which each word is a token. Its model calls the tool \p Calls
/// times, and each answer of the tool has 1000 words.
struct SmallContext {
  enum class Overflow : uint8_t { Refuses, Trims, Halves };
  Overflow How;
  unsigned Calls = 0, Context = 3000, Written = 10;
  std::string Fingerprint = "fp_ollama";

  MockReply operator()(const MockRequest &Asked) {
    Json Request = parseJson(Asked.Body, "request");
    std::vector<unsigned> Sizes;
    for (const Json &Message : Request["messages"])
      Sizes.push_back(
          1 + std::ranges::count(Message["content"].get<std::string>(), ' '));
    unsigned Read = std::accumulate(Sizes.begin(), Sizes.end(), 0U);
    if (Read > Context && How == Overflow::Refuses)
      return {400, "request exceeds the available context size"};
    for (size_t I = 0; Read > Context && I + 1 < Sizes.size(); ++I)
      Read -= Sizes[I];
    if (Read > Context)
      Read = How == Overflow::Trims ? Context : Context / 2;

    bool CallsTool = Request.contains("tools") && Sizes.size() / 2 < Calls;
    Json Reply = parseJson(
        (CallsTool ? chatToolCall("echo", dumpJson({{"text", words(1000)}}))
                   : GoodReply)
            .Body,
        "reply");
    Reply["usage"] = {{"prompt_tokens", Read}, {"completion_tokens", Written}};
    Reply["system_fingerprint"] = Fingerprint;
    return {200, dumpJson(Reply)};
  }
};

using enum SmallContext::Overflow;

std::string lastPromptOf(const RunResult &Result) {
  std::string Prompt;
  for (const RunEvent &Event : Result.Events)
    if (Event.Kind == "prompt")
      Prompt = Event.Input;
  return Prompt;
}

} // namespace

TEST_CASE("an answer to a prompt that the server cut is not taken") {
  Chat Llm(SmallContext{GENERATE(Refuses, Trims, Halves)});
  Llm.Request.Prompt = words(2900);
  CHECK(Llm.run().answered());
  Llm.Request.Prompt = words(GENERATE(3100, 20000));
  RunResult Result = Llm.run();
  CHECK(Result.How == RunResult::End::Failed);
  CHECK_THAT(Result.Error, has("context is too small"));
  CHECK(Result.Answer.empty());
}

TEST_CASE("a reply that pushed the prompt out of the context is not taken") {
  Chat Llm(SmallContext{.How = Halves, .Written = 500});
  Llm.Request.Prompt = words(2400);
  CHECK(Llm.run().answered());
  Llm.Request.Prompt = words(2600);
  CHECK_FALSE(Llm.run().answered());
}

TEST_CASE("an unknown server is checked only if its count looks wrong") {
  Chat Llm(SmallContext{.How = Trims, .Context = 4096, .Fingerprint = ""});
  Llm.Request.Prompt = words(3000);
  CHECK(Llm.run().answered());
  CHECK(Llm.Server.requests().size() == 1);
  Llm.Request.Prompt = std::string(20000, 'x');
  CHECK(Llm.run().answered());
  CHECK(Llm.Server.requests().size() == 3);
  Llm.Request.Prompt = words(4200);
  CHECK_THAT(Llm.run().Error, has("cut the prompt"));
}

TEST_CASE("a server that does not count what it had cached is believed") {
  Chat Llm({replyEnding("stop", R"({"a": 1})", 20),
            replyEnding("length", "", 32), replyEnding("length", "", 3032)});
  Llm.Request.Prompt = words(3000);
  CHECK(Llm.run().answered());
}

TEST_CASE("a server that refuses the check as too long does not cut") {
  auto Answered = [](const char *Refusal) {
    Chat Llm({replyEnding("stop", R"({"a": 1})", 4096), {400, Refusal}});
    return Llm.run().answered();
  };
  CHECK(Answered("exceeds the context size"));
  CHECK(Answered("max_tokens or model output limit was reached"));
  CHECK_FALSE(Answered("something else"));
}

TEST_CASE("when tools' answers fill the context, a last answer is asked for") {
  auto How = GENERATE(Refuses, Halves);
  Chat Fits(SmallContext{.How = How, .Calls = 2}),
      Overflows(SmallContext{.How = How, .Calls = 3});
  Fits.Request.Prompt = Overflows.Request.Prompt = "the task " + words(500);
  RunResult Whole = Fits.run(), Shortened = Overflows.run();
  CHECK(Whole.answered());
  CHECK(lastPromptOf(Whole) == Fits.Request.Prompt);
  CHECK(Shortened.answered());
  CHECK_THAT(lastPromptOf(Shortened),
             has("the task") && has(words(1000)) && has("No more tool calls"));
}

TEST_CASE("a reply that the context cut after a tool call is asked for again") {
  Chat Llm({chatToolCall("echo", R"({"text": 1})"),
            replyEnding("length", "Perhaps"), GoodReply});
  CHECK(Llm.run().answered());
  CHECK(Llm.sent(2)["messages"].size() == 1);
  CHECK(Llm.sent(2).contains("response_format"));
}
