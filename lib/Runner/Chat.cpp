// The tool loop for a chat-completions server. Tools and a response schema are
// never sent together, because servers differ in what they make of both.
#include "ChatClient.h"

namespace kreach {
namespace {

constexpr size_t MaxCallsPerTurn = 16;

class ChatRunner : public Runner {
public:
  explicit ChatRunner(RunnerOptions Given)
      : Runner(std::move(Given)), Client(Options) {}

private:
  void converse(const RunRequest &Request, RunResult &Result) const override;

  ChatClient Client;
};

Json chatTools(const Toolbox &Tools) {
  Json List = Json::array();
  for (const Tool &Each : Tools.tools())
    List.push_back({{"type", "function"},
                    {"function",
                     {{"name", Each.Name},
                      {"description", Each.Description},
                      {"parameters", parseJson(Each.Parameters, Each.Name)}}}});
  return List;
}

class Conversation {
public:
  Conversation(const ChatClient &Client, const RunnerOptions &Options,
               const RunRequest &Request, RunResult &Result)
      : Client(Client), Options(Options), Request(Request), Result(Result),
        OfferTools(Request.Tools && !Request.Tools->tools().empty()),
        SendSchema(!Request.AnswerSchema.empty()) {
    say(Request.Prompt);
  }

  void run() {
    for (unsigned Turn = 1;; ++Turn) {
      Json Message = nextMessage();
      const Json &Calls = valueAt(Message, "/tool_calls");
      std::string Text = textAt(Message, "/content");
      if (!OfferTools || !Calls.is_array() || Calls.empty()) {
        Result.Answer = Text;
        return;
      }
      if (!Text.empty())
        Result.Events.push_back({"message", "assistant", "", Text});
      Messages.push_back(
          {{"role", "assistant"}, {"content", Text}, {"tool_calls", Calls}});
      for (size_t I = 0; I < Calls.size(); ++I)
        callTool(Calls[I], I < MaxCallsPerTurn);
      if (Turn >= Options.MaxTurns || !canAfford(2)) {
        OfferTools = false;
        say("No more tool calls are possible. Give your answer now.");
      }
      if (!canAfford(1))
        throw RunCutShort(RunResult::End::OutOfTokens,
                          "the token budget ran out");
    }
  }

private:
  void say(const std::string &Text) {
    Messages.push_back({{"role", "user"}, {"content", Text}});
  }

  void noteWarning(std::string Name, std::string Text) {
    Result.Events.push_back({"warning", std::move(Name), "", std::move(Text)});
  }

  uint64_t promptSize() const { return roughTokens(dumpJson(Messages, -1)); }

  bool canAfford(unsigned Requests) const {
    return !Request.TokenLimit ||
           Result.Tokens.total() + Requests * promptSize() <=
               Request.TokenLimit;
  }

  Json requestBody() const {
    Json Body;
    if (!Options.Model.empty())
      Body["model"] = Options.Model;
    Body["messages"] = Messages;
    if (Options.MaxOutputTokens)
      Body[Options.TokenLimitField] = Options.MaxOutputTokens;
    if (OfferTools)
      Body["tools"] = chatTools(*Request.Tools);
    else if (SendSchema)
      Body["response_format"] = {
          {"type", "json_schema"},
          {"json_schema",
           {{"name", "answer"},
            {"strict", true},
            {"schema",
             parseJson(Request.AnswerSchema, "the answer's schema")}}}};
    return Body;
  }

  /// Gives up the feature that a refusal names. False if it names none.
  bool doWithout(std::string_view Refusal) {
    auto Names = [&](const char *Word) {
      return Refusal.find(Word) != Refusal.npos;
    };
    if (OfferTools && Names("tool"))
      OfferTools = false;
    else if (!OfferTools && SendSchema &&
             (Names("format") || Names("schema") || Names("structured")))
      SendSchema = false;
    else
      return false;
    noteWarning("feature", fmt::format("going on without the feature that was "
                                       "refused: {}",
                                       Refusal));
    return true;
  }

  void countTokens(const Json &Reply) {
    uint64_t Read = countAt(Reply, "/usage/prompt_tokens");
    if (!Read) {
      Result.Tokens +=
          {promptSize(), 0,
           roughTokens(dumpJson(valueAt(Reply, "/choices"), -1)), true};
      return;
    }
    Result.Tokens +=
        {Read, countAt(Reply, "/usage/prompt_tokens_details/cached_tokens"),
         countAt(Reply, "/usage/completion_tokens")};
    if (Read < promptSize() / 2)
      noteWarning("context",
                  "the server counted under half of the tokens sent, so it "
                  "probably cut the prompt; raise its context length (Ollama: "
                  "OLLAMA_CONTEXT_LENGTH) or lower --budget");
  }

  Json nextMessage() {
    Json Reply;
    try {
      Reply = Client.complete(requestBody(), Deadline, Result.Events);
    } catch (const ChatRefused &Refusal) {
      if (!doWithout(Refusal.what()))
        throw;
      return nextMessage();
    }
    countTokens(Reply);
    const Json &Message = valueAt(Reply, "/choices/0/message");
    std::string Finish = textAt(Reply, "/choices/0/finish_reason"),
                Refusal = textAt(Message, "/refusal");
    if (!Message.is_object())
      throw Failure("the server's reply has no message; check that --base-url "
                    "names a chat-completions server");
    if (!Refusal.empty() || Finish == "content_filter")
      throw Failure("the model declined: {}",
                    oneLine(Refusal.empty() ? Finish : Refusal));
    if (Finish == "length")
      noteWarning("length",
                  "a reply was cut at the output limit; raise "
                  "--max-output-tokens or the server's context length");
    return Message;
  }

  void callTool(const Json &Call, bool Allowed) {
    ChatClient::Clock::time_point Start = ChatClient::Clock::now();
    std::string Name = textAt(Call, "/function/name");
    // The arguments are JSON within a string, except on some local servers.
    const Json &Given = valueAt(Call, "/function/arguments");
    std::string Text =
        Given.is_string() ? Given.get<std::string>() : dumpJson(Given, -1);
    Json Arguments = jsonOrNull(Text.empty() ? "{}" : Text);
    ToolResult Outcome{"the arguments are not a JSON object", true};
    if (!Allowed || Start >= Deadline)
      Outcome.Text = "too many calls at once";
    else if (Arguments.is_object())
      Outcome = Request.Tools->call(Name, Arguments);
    std::string Output = (Outcome.IsError ? "error: " : "") + Outcome.Text;
    Messages.push_back({{"role", "tool"},
                        {"tool_call_id", textAt(Call, "/id")},
                        {"content", Output}});
    Result.Events.push_back(
        {"tool_call", Name, Text, Output,
         std::chrono::duration<double>(ChatClient::Clock::now() - Start)
             .count()});
  }

  const ChatClient &Client;
  const RunnerOptions &Options;
  const RunRequest &Request;
  RunResult &Result;
  ChatClient::Clock::time_point Deadline =
      ChatClient::Clock::now() + Request.Timeout;
  bool OfferTools, SendSchema;
  Json Messages = Json::array();
};

void ChatRunner::converse(const RunRequest &Request, RunResult &Result) const {
  Conversation(Client, Options, Request, Result).run();
}

} // namespace

std::unique_ptr<Runner> makeChatRunner(RunnerOptions Options) {
  return std::make_unique<ChatRunner>(std::move(Options));
}

} // namespace kreach
