// The tool loop for a chat-completions server. Tools and a response schema are
// never sent together, because servers differ in what they make of both.
#include "ChatClient.h"
#include "ChatHistory.h"
#include "PromptCut.h"
#include "kreach/Support/Regex.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr size_t MaxCallsPerTurn = 16;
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

Json readRequestFields(const std::vector<std::string> &Given) {
  static const Regex Form(R"(^[\w-]+=.)"),
      Own("^(?:model|messages|input|tools|response_format|text|stream|n|"
          "max_(?:completion_|output_)?tokens)=");
  Json Fields = Json::object();
  for (const std::string &Field : Given) {
    auto [Name, Text] = llvm::StringRef(Field).split('=');
    if (!Form.matches(Field))
      throw InputError("--request-field {} is not NAME=VALUE, such as "
                       "temperature=0.2",
                       Field);
    if (Own.matches(Field))
      throw InputError("kreach sets {} itself; leave out --request-field {}",
                       Name.str(), Field);
    Json Value = jsonOrNull(Text);
    Fields[Name.str()] = Value.is_null() ? Json(Text.str()) : Value;
  }
  return Fields;
}

class Conversation {
public:
  Conversation(const ChatClient &Client, const RunnerOptions &Options,
               const Json &Fields, const RunRequest &Request, RunResult &Result)
      : Client(Client), Options(Options), Fields(Fields), Request(Request),
        Result(Result), OfferTools(Request.hasTools()),
        SendSchema(!Request.AnswerSchema.empty()) {
    History.addUser(Request.Prompt);
  }

  void run() {
    withdrawUnseenTools();
    for (unsigned Turn = 1;; ++Turn) {
      Json Message = nextMessage();
      std::string Text = loose::text(Message, "/content");
      if (!callsTools(Message)) {
        Result.Answer = Text;
        return;
      }
      if (!Text.empty())
        Result.Events.push_back({"message", "assistant", "", Text});
      for (size_t Number = 0;
           const ChatToolCall &Call : History.addModel(Message))
        callTool(Call, Number++ < MaxCallsPerTurn);
      // Another round must leave room for a last request, which is larger.
      if (Turn >= Options.MaxTurns ||
          2 * (requestSize(History.messages()) + SmallestReplyTokens) >
              tokensLeft(Request, Result)) {
        withdrawTools();
        History.addUser(NoMoreToolCalls);
      }
    }
  }

private:
  bool callsTools(const Json &Message) const {
    return OfferTools && !loose::list(Message, "/tool_calls").empty();
  }

  void withdrawTools() {
    OfferTools = false;
    // Their descriptions leave the server's count.
    LastInput = 0;
  }

  bool withdrawUnseenTools() {
    if (!OfferTools || !Client.dropsTools())
      return false;
    withdrawTools();
    Result.Events.push_back({"warning", "tools", "",
                             "the model's chat template has no place for "
                             "tools, so it works without them"});
    return true;
  }

  [[noreturn]] void failForContext(std::string_view Detail) const {
    // With no tools in this conversation, a new one would be no shorter.
    if (Request.hasTools() && !OfferTools && !History.hasToolCalls())
      throw Failure("{}", contextIsFull(Detail).what());
    throw contextIsFull(Detail);
  }

  /// Three bytes for a token is too many tokens for nearly all text. Where the
  /// server has counted even more, its count is added.
  uint64_t requestSize(const Json &Messages) const {
    return roughTokens(dumpJson(requestBody(Messages), -1)) +
           ChatTemplateTokens + Underestimate;
  }

  Json requestBody(const Json &Messages) const {
    Json Body = Fields;
    if (!Options.Llm.empty())
      Body["model"] = Options.Llm;
    Body["messages"] = Messages;
    if (OfferTools) {
      Body["tools"] = chatTools(*Request.Tools);
      return Body;
    }
    Body.erase("tool_choice");
    Body.erase("parallel_tool_calls");
    if (SendSchema)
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
  bool doWithout(const ChatRefused &Refusal) {
    static const Regex Tools("(?i)tool"),
        Schemas("(?i)format|schema|structured|grammar");
    std::string_view Said = Refusal.what();
    if (OfferTools &&
        (saysNoTools(Said) || (Refusal.blamesRequest() && Tools.matches(Said))))
      withdrawTools();
    else if (!OfferTools && SendSchema && Refusal.blamesRequest() &&
             Schemas.matches(Said))
      SendSchema = false;
    else
      return false;
    Result.Events.push_back(
        {"warning", "feature", "",
         fmt::format("going on without the feature that was refused: {}",
                     Said)});
    return true;
  }

  Json post(const Json &Messages, uint64_t Longest) {
    Json Body = requestBody(Messages);
    if (Longest)
      Body[LimitField] = Longest;
    Json Reply;
    try {
      Reply = Client.complete(Through, Body, Deadline, Result.Events);
    } catch (const ChatRefused &Refusal) {
      static const Regex Renamed("[Uu]se .?max_completion_tokens"),
          Elsewhere("[Uu]se /v1/responses");
      if (LimitField == "max_tokens" && Renamed.matches(Refusal.what()))
        LimitField = "max_completion_tokens";
      else if (Through == ChatClient::Api::Chat && !History.hasToolCalls() &&
               Elsewhere.matches(Refusal.what()))
        Through = ChatClient::Api::Responses;
      else
        throw;
      return post(Messages, Longest);
    }
    if (!member(Reply, "/choices/0/message").is_object())
      throw Failure("the server's reply has no message; check that --base-url "
                    "names a chat-completions server");
    TokenCount Used{
        loose::count(Reply, "/usage/prompt_tokens"),
        loose::count(Reply, "/usage/prompt_tokens_details/cached_tokens"),
        loose::count(Reply, "/usage/completion_tokens")};
    if (!Used.Input)
      Used = {roughTokens(dumpJson(Messages, -1)), 0,
              roughTokens(dumpJson(Reply["choices"], -1)), true};
    Result.Tokens += Used;
    Underestimate += Used.Input - std::min(Used.Input, requestSize(Messages));
    return Reply;
  }

  /// \p Room is the longest reply that the budget allows, or 0 to send no more
  /// than the user's own limit.
  Json send(uint64_t Room) {
    try {
      return post(History.messages(), Room ? Room : Options.MaxOutputTokens);
    } catch (const ChatRefused &Refusal) {
      static const Regex TooLong(
          "max_(?:completion_|output_)?tokens|context length");
      // A server that finds the room too large cannot fill it.
      if (Room && TooLong.matches(Refusal.what()))
        return send(0);
      if (saysContextIsFull(Refusal.what()))
        failForContext(Refusal.what());
      if (!doWithout(Refusal))
        throw;
      return send(Room);
    }
  }

  std::optional<uint64_t> countedTokens(const Json &Messages) {
    constexpr uint64_t ProbeReplyTokens = 16;
    if (requestSize(Messages) + ProbeReplyTokens > tokensLeft(Request, Result))
      throw runOutOfTokens();
    try {
      return loose::count(post(Messages, ProbeReplyTokens),
                          "/usage/prompt_tokens");
    } catch (const ChatRefused &Refusal) {
      // OpenAI, which never cuts, may refuse to give so short a reply.
      static const Regex TooShort("output limit was reached");
      if (saysContextIsFull(Refusal.what()) || TooShort.matches(Refusal.what()))
        return std::nullopt;
      throw;
    }
  }

  /// A conversation only grows, so a count that falls is checked at once.
  void refuseIfCut(const Json &Reply, bool IsLast) {
    uint64_t Counted = loose::count(Reply, "/usage/prompt_tokens");
    bool Fell = Counted && Counted < LastInput;
    LastInput = Counted;
    if ((Fell || (IsLast && mayBeCut(Reply, History.bytesGiven()))) &&
        wasCut(History.messages(), Reply,
               std::bind_front(&Conversation::countedTokens, this)))
      failForContext(fmt::format(
          "the server cut the prompt, and read {} tokens of it", Counted));
  }

  Json nextMessage() {
    uint64_t Left = tokensLeft(Request, Result),
             Size = requestSize(History.messages());
    if (Size + SmallestReplyTokens > Left)
      throw runOutOfTokens();
    bool BudgetBinds =
        Request.TokenLimit &&
        (!Options.MaxOutputTokens || Left - Size < Options.MaxOutputTokens);
    uint64_t Room = BudgetBinds ? Left - Size : 0;
    Json Reply = send(Room);
    const Json &Message = member(Reply, "/choices/0/message");
    if (std::string Llm = loose::text(Reply, "/model"); !Llm.empty())
      Result.Llm = oneLine(Llm);
    // That reply was written with neither tools nor the schema.
    if (!callsTools(Message) && withdrawUnseenTools())
      return nextMessage();

    std::string Finish = loose::text(Reply, "/choices/0/finish_reason"),
                Refusal = loose::text(Message, "/refusal");
    if (!Refusal.empty() || Finish == "content_filter")
      throw Failure("the model declined: {}",
                    oneLine(Refusal.empty() ? Finish : Refusal));
    if (!isNaturalStop(Finish))
      failUnfinished(Reply, Finish, Room);
    refuseIfCut(Reply, !callsTools(Message));
    return Message;
  }

  [[noreturn]] void failUnfinished(const Json &Reply, const std::string &Finish,
                                   uint64_t Room) {
    std::string Text = loose::text(Reply, "/choices/0/message/content");
    Result.Events.push_back({"message", "unfinished", "", Text});
    uint64_t Written = loose::count(Reply, "/usage/completion_tokens");
    if (Room && 2 * (Written ? Written : roughTokens(Text)) >= Room)
      throw runOutOfTokens();
    bool MetOwnLimit =
        Options.MaxOutputTokens && Written >= Options.MaxOutputTokens;
    if (Finish == "length" && History.hasToolCalls() && !MetOwnLimit)
      failForContext("the reply was cut off (length)");
    throw Failure("the reply was cut off ({}); raise --max-output-tokens or "
                  "the server's context length",
                  oneLine(Finish));
  }

  void callTool(const ChatToolCall &Call, bool Allowed) {
    ChatClient::Clock::time_point Start = ChatClient::Clock::now();
    Json Arguments = jsonOrNull(Call.Arguments);
    ToolResult Outcome{"the arguments are not a JSON object: " +
                           oneLine(Call.Arguments),
                       true};
    if (!Allowed || Start >= Deadline)
      Outcome.Text = "too many calls at once";
    else if (Arguments.is_object())
      Outcome = Request.Tools->call(Call.Name, Arguments);
    std::string Output = (Outcome.IsError ? "error: " : "") + Outcome.Text;
    History.addToolAnswer(Call, Output);
    Result.Events.push_back(
        {"tool_call", Call.Name, Call.Arguments, Output,
         std::chrono::duration<double>(ChatClient::Clock::now() - Start)
             .count()});
  }

  const ChatClient &Client;
  const RunnerOptions &Options;
  const Json &Fields;
  const RunRequest &Request;
  RunResult &Result;
  ChatClient::Clock::time_point Deadline =
      ChatClient::Clock::now() + Request.Timeout;
  bool OfferTools, SendSchema;
  ChatClient::Api Through = ChatClient::Api::Chat;
  std::string LimitField = Options.TokenLimitField;
  uint64_t Underestimate = 0, LastInput = 0;
  ChatHistory History;
};

class ChatRunner : public Runner {
public:
  explicit ChatRunner(RunnerOptions Given)
      : Runner(std::move(Given)), Client(Options),
        Fields(readRequestFields(Options.RequestFields)) {}

private:
  void converse(const RunRequest &Request, RunResult &Result) const override {
    Conversation(Client, Options, Fields, Request, Result).run();
  }

  ChatClient Client;
  Json Fields;
};

} // namespace

std::unique_ptr<Runner> makeChatRunner(RunnerOptions Options) {
  return std::make_unique<ChatRunner>(std::move(Options));
}

} // namespace kreach
