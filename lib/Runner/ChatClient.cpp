#include "ChatClient.h"
#include "ResponsesApi.h"
#include "kreach/Runner/LocalLlm.h"
#include "kreach/Support/Regex.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

constexpr unsigned ChatTries = 5;
constexpr size_t ChatReplyLimit = 8 * MiB;

/// What OpenAI's own client knows beyond Retry-After.
void followRetryHints(const HttpResponse &Reply,
                      std::optional<HttpRetries::Seconds> &Wait) {
  if (Reply.header("x-should-retry") == "false" ||
      Reply.Body.find("insufficient_quota") != std::string::npos ||
      saysNoTools(Reply.Body))
    Wait.reset();
  if (unsigned Asked = toUnsigned(Reply.header("retry-after-ms"));
      Asked && Wait)
    Wait = std::chrono::milliseconds(Asked);
}

/// A router that has begun to answer with 200 puts a later error in the body.
void liftErrorFromBody(HttpResponse &Reply) {
  if (!Reply.succeeded())
    return;
  Json Body = jsonOrNull(Reply.Body), Error = member(Body, "/error");
  if (Error.empty())
    Error = member(Body, "/choices/0/error");
  if (Error.empty() || Error == "" || Error == false)
    return;
  unsigned Code = loose::count(Error, "/code");
  Reply.Status = Code >= 400 && Code < 600 ? int(Code) : 502;
  Reply.Body = dumpJson({{"error", Error}}, -1);
}

HttpUrl chatServerOf(const RunnerOptions &Options) {
  std::optional<HttpUrl> Server = HttpUrl::parse(
      Options.BaseUrl.empty() ? environmentValue("OPENAI_BASE_URL")
                              : Options.BaseUrl);
  if (!Server)
    throw InputError("the openai runner needs a server; give its address, as "
                     "in --base-url http://localhost:8080/v1");
  llvm::StringRef Path = llvm::StringRef(Server->Path).rtrim('/');
  Path.consume_back("/chat/completions");
  Server->Path = Path.str();
  return *Server;
}

} // namespace

bool saysNoTools(std::string_view Complaint) {
  static const Regex NoTools(
      "(?i)tools param requires|support (?:tool|function.call)|"
      "(?:tools|tool use|tool.calling) (?:is|are) not supported");
  return NoTools.matches(Complaint);
}

std::string keyVariableFor(const HttpUrl &Server,
                           const RunnerOptions &Options) {
  // OpenAI's regional hosts are such as eu.api.openai.com.
  bool IsOpenAi =
      Server.IsHttps && ('.' + Server.Host).ends_with(".api.openai.com");
  return Options.KeyVariable.empty() && IsOpenAi ? "OPENAI_API_KEY"
                                                 : Options.KeyVariable;
}

ChatClient::ChatClient(const RunnerOptions &Options)
    : Server(chatServerOf(Options)),
      KeyVariable(keyVariableFor(Server, Options)),
      IsLlamaCpp(!localLlmKey(Server).empty()) {}

/// A served model has a new key after each start, which may be during a review.
std::string ChatClient::key() const {
  return KeyVariable.empty() ? localLlmKey(Server)
                             : environmentValue(KeyVariable);
}

bool ChatClient::dropsTools() const {
  std::scoped_lock Held(Asking);
  if (IsLlamaCpp && !DropsTools) {
    llvm::StringRef Root = Server.Path;
    Root.consume_back("/v1");
    if (std::optional<LocalLlm> Said =
            askLlamaCpp(Server.Origin + Root.str(), key()))
      DropsTools = !Said->CallsTools;
  }
  return DropsTools.value_or(false);
}

std::string ChatClient::withoutKey(std::string Text) const {
  // Local servers take any word as a key, and "x" or "ollama" is no secret.
  if (std::string Key = key(); Key.size() >= 8)
    for (size_t At = 0; (At = Text.find(Key, At)) != std::string::npos;)
      Text.replace(At, Key.size(), "[key]");
  return Text;
}

std::string ChatClient::complaintOf(const HttpResponse &Reply) const {
  if (!Reply.Status)
    return Reply.Body;
  Json Body = jsonOrNull(Reply.Body);
  std::string Said = loose::text(Body, "/error/message") +
                     loose::text(Body, "/error") +
                     loose::text(Body, "/message");
  return fmt::format("the server answered HTTP {}: {}", Reply.Status,
                     oneLine(withoutKey(Said.empty() ? Reply.Body : Said)));
}

Json ChatClient::complete(Api Through, const Json &Body,
                          Clock::time_point Deadline,
                          std::vector<RunEvent> &Events) const {
  bool IsChat = Through == Api::Chat;
  HttpRequest Request{
      .Url = Server.Origin + Server.Path +
             (IsChat ? "/chat/completions" : "/responses") + Server.Query,
      .Body = dumpJson(IsChat ? Body : toResponsesRequest(Body), -1),
      .Headers = {{"Content-Type", "application/json"}},
      .Timeout = {},
      .BodyLimit = ChatReplyLimit};
  if (std::string Key = key(); !Key.empty())
    Request.Headers["Authorization"] = "Bearer " + Key;
  Clock::time_point Start = Clock::now();
  if (Start >= Deadline)
    throw runTimedOut("the run timed out");

  auto AfterTry = [&](const HttpResponse &Reply,
                      std::optional<HttpRetries::Seconds> &Wait) {
    followRetryHints(Reply, Wait);
    Events.push_back({"request", std::to_string(Reply.Status), "",
                      Reply.succeeded() ? "" : complaintOf(Reply),
                      HttpRetries::Seconds(Clock::now() - Start).count()});
    if (Wait && *Wait < Deadline - Clock::now())
      Start = Clock::now() + std::chrono::ceil<Clock::duration>(*Wait);
  };
  HttpResponse Reply;
  try {
    Reply = sendHttp(std::move(Request), {.Tries = ChatTries,
                                          .Deadline = Deadline,
                                          .Amend = liftErrorFromBody,
                                          .AfterTry = AfterTry});
  } catch (const HttpFailure &Error) {
    if (Error.Why == HttpFailure::Cause::TimedOut)
      throw runTimedOut(Error.what());
    throw;
  }
  if (Reply.header("server") == "llama.cpp")
    IsLlamaCpp = true;
  if (Reply.succeeded()) {
    Json Said =
        parseJson(withoutKey(std::move(Reply.Body)), "the server's reply");
    return IsChat ? Said : fromResponsesReply(Said);
  }
  if (Reply.Status == 401 || Reply.Status == 403)
    throw Failure("{}; {}", complaintOf(Reply),
                  KeyVariable.empty()
                      ? "no key was sent, so name the variable that holds this "
                        "server's key with --api-key-env"
                      : "check the key in $" + KeyVariable);
  throw ChatRefused(Reply.Status, complaintOf(Reply));
}

} // namespace kreach
