// The tool loop for a chat-completions server. Tools and a response schema are
// never sent together, because servers differ in what they make of both.
#include "ChatClient.h"
#include "kreach/Support/Regex.h"

namespace kreach {
namespace {

constexpr size_t MaxCallsPerTurn = 16;
constexpr uint64_t SmallestContextTokens = 2048;
/// What a chat template adds to the messages.
constexpr uint64_t ChatTemplateTokens = 200;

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
      const Json &Calls = member(Message, "/tool_calls");
      std::string Text = loose::text(Message, "/content");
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
      // Another round must leave room for a last request, which is larger.
      if (Turn >= Options.MaxTurns ||
          2 * (requestSize() + SmallestReplyTokens) >
              tokensLeft(Request, Result)) {
        OfferTools = false;
        say("No more tool calls are possible. Give your answer now.");
      }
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

  /// Three bytes for a token is too many tokens for nearly all text. Where the
  /// server has counted even more, its count is added.
  uint64_t requestSize() const {
    return roughTokens(dumpJson(requestBody(), -1)) + ChatTemplateTokens +
           Underestimate;
  }

  Json requestBody() const {
    Json Body;
    if (!Options.Llm.empty())
      Body["model"] = Options.Llm;
    Body["messages"] = Messages;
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

  /// Returns the reply's own tokens.
  uint64_t countTokens(const Json &Reply) {
    TokenCount Used{
        loose::count(Reply, "/usage/prompt_tokens"),
        loose::count(Reply, "/usage/prompt_tokens_details/cached_tokens"),
        loose::count(Reply, "/usage/completion_tokens")};
    if (!Used.Input)
      Used = {promptSize(), 0,
              roughTokens(dumpJson(member(Reply, "/choices"), -1)), true};
    Result.Tokens += Used;
    Underestimate += Used.Input - std::min(Used.Input, requestSize());
    if (Used.Input < promptSize() / 2) {
      std::string Problem =
          "the server counted under half of the tokens sent, so it probably "
          "cut the prompt; raise its context length (Ollama: "
          "OLLAMA_CONTEXT_LENGTH) or lower --budget";
      // Any other low count is of a server that leaves out what it had cached.
      if (Used.Input >= SmallestContextTokens || Used.Input < LastInput)
        throw Failure("{}", Problem);
      noteWarning("context", Problem);
    }
    LastInput = Used.Input;
    return Used.Output;
  }

  /// \p Room is the longest reply that the budget allows, or 0 to send no more
  /// than the user's own limit.
  Json send(uint64_t Room) {
    Json Body = requestBody();
    if (uint64_t Longest = Room ? Room : Options.MaxOutputTokens)
      Body[LimitField] = Longest;
    try {
      return Client.complete(Body, Deadline, Result.Events);
    } catch (const ChatRefused &Refusal) {
      static const Regex TooLong("max_(?:completion_)?tokens|context length");
      static const Regex Renamed("[Uu]se .?max_completion_tokens");
      if (LimitField == "max_tokens" && Renamed.matches(Refusal.what()))
        LimitField = "max_completion_tokens";
      // A server that finds the room too large cannot fill it.
      else if (Room && TooLong.matches(Refusal.what()))
        Room = 0;
      else if (!doWithout(Refusal.what()))
        throw;
      return send(Room);
    }
  }

  Json nextMessage() {
    uint64_t Left = tokensLeft(Request, Result), Size = requestSize();
    if (Size + SmallestReplyTokens > Left)
      throw runOutOfTokens();
    bool BudgetBinds =
        Request.TokenLimit &&
        (!Options.MaxOutputTokens || Left - Size < Options.MaxOutputTokens);
    uint64_t Room = BudgetBinds ? Left - Size : 0;
    Json Reply = send(Room);
    const Json &Message = member(Reply, "/choices/0/message");
    if (!Message.is_object())
      throw Failure("the server's reply has no message; check that --base-url "
                    "names a chat-completions server");
    uint64_t Written = countTokens(Reply);
    std::string Finish = loose::text(Reply, "/choices/0/finish_reason"),
                Refusal = loose::text(Message, "/refusal");
    if (!Refusal.empty() || Finish == "content_filter")
      throw Failure("the model declined: {}",
                    oneLine(Refusal.empty() ? Finish : Refusal));
    if (isNaturalStop(Finish))
      return Message;
    Result.Events.push_back(
        {"message", "unfinished", "", loose::text(Message, "/content")});
    if (Room && 2 * Written >= Room)
      throw runOutOfTokens();
    throw Failure("the reply was cut off ({}); raise --max-output-tokens or "
                  "the server's context length",
                  oneLine(Finish));
  }

  void callTool(const Json &Call, bool Allowed) {
    ChatClient::Clock::time_point Start = ChatClient::Clock::now();
    std::string Name = loose::text(Call, "/function/name");
    // The arguments are JSON within a string, except on some local servers.
    const Json &Given = member(Call, "/function/arguments");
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
                        {"tool_call_id", loose::text(Call, "/id")},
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
  std::string LimitField = Options.TokenLimitField;
  uint64_t Underestimate = 0, LastInput = 0;
  Json Messages = Json::array();
};

class ChatRunner : public Runner {
public:
  explicit ChatRunner(RunnerOptions Given)
      : Runner(std::move(Given)), Client(Options) {}

private:
  void converse(const RunRequest &Request, RunResult &Result) const override {
    Conversation(Client, Options, Request, Result).run();
  }

  ChatClient Client;
};

} // namespace

std::unique_ptr<Runner> makeChatRunner(RunnerOptions Options) {
  return std::make_unique<ChatRunner>(std::move(Options));
}

} // namespace kreach
