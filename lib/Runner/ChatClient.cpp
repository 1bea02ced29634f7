#include "ChatClient.h"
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
      Reply.Body.find("insufficient_quota") != std::string::npos)
    Wait.reset();
  if (unsigned Asked = toUnsigned(Reply.header("retry-after-ms"));
      Asked && Wait)
    Wait = std::chrono::milliseconds(Asked);
}

} // namespace

std::string keyVariableFor(const HttpUrl &Server,
                           const RunnerOptions &Options) {
  // OpenAI's regional hosts are such as eu.api.openai.com.
  bool IsOpenAi =
      Server.IsHttps && ('.' + Server.Host).ends_with(".api.openai.com");
  return Options.KeyVariable.empty() && IsOpenAi ? "OPENAI_API_KEY"
                                                 : Options.KeyVariable;
}

ChatClient::ChatClient(const RunnerOptions &Options) {
  std::optional<HttpUrl> Server = HttpUrl::parse(
      Options.BaseUrl.empty() ? environmentValue("OPENAI_BASE_URL")
                              : Options.BaseUrl);
  if (!Server)
    throw InputError("the openai runner needs a server; give its address, as "
                     "in --base-url http://localhost:8080/v1");
  llvm::StringRef Path = llvm::StringRef(Server->Path).rtrim('/');
  Path.consume_back("/chat/completions");
  Url = Server->Origin + Path.str() + "/chat/completions" + Server->Query;
  KeyVariable = keyVariableFor(*Server, Options);
  Key = environmentValue(KeyVariable);
}

std::string ChatClient::withoutKey(std::string Text) const {
  // Local servers take any word as a key, and "x" or "ollama" is no secret.
  if (Key.size() >= 8)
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

Json ChatClient::complete(const Json &Body, Clock::time_point Deadline,
                          std::vector<RunEvent> &Events) const {
  HttpRequest Request{.Url = Url,
                      .Body = dumpJson(Body, -1),
                      .Headers = {{"Content-Type", "application/json"}},
                      .Timeout = {},
                      .BodyLimit = ChatReplyLimit};
  if (!Key.empty())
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
    Reply = sendHttp(
        std::move(Request),
        {.Tries = ChatTries, .Deadline = Deadline, .AfterTry = AfterTry});
  } catch (const HttpFailure &Error) {
    if (Error.Why == HttpFailure::Cause::TimedOut)
      throw runTimedOut(Error.what());
    throw;
  }
  if (Reply.succeeded())
    return parseJson(withoutKey(std::move(Reply.Body)), "the server's reply");
  if (Reply.Status == 400 || Reply.Status == 422)
    throw ChatRefused("{}", complaintOf(Reply));
  if (Reply.Status == 401 || Reply.Status == 403)
    throw Failure("{}; {}", complaintOf(Reply),
                  KeyVariable.empty()
                      ? "no key was sent, so name the variable that holds this "
                        "server's key with --api-key-env"
                      : "check the key in $" + KeyVariable);
  throw Failure("{}", complaintOf(Reply));
}

} // namespace kreach
