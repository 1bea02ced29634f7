#include "ChatClient.h"
#include "kreach/Support/Http.h"
#include <cmath>
#include <thread>

namespace kreach {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr unsigned MaxChatRetries = 4;
constexpr size_t ChatReplyLimit = 8 * MiB;

std::string environmentValue(const std::string &Name) {
  const char *Value = std::getenv(Name.c_str());
  return std::string(trim(Value ? Value : ""));
}

bool worthRetrying(const HttpResponse &Reply) {
  if (std::string Told = Reply.header("x-should-retry"); !Told.empty())
    return Told == "true";
  if (Reply.Body.find("insufficient_quota") != std::string::npos)
    return false;
  return Reply.Status == 408 || Reply.Status == 409 || Reply.Status == 429 ||
         Reply.Status >= 500;
}

std::optional<double> numberIn(const std::string &Text) {
  char *End = nullptr;
  double Value = std::strtod(Text.c_str(), &End);
  if (Text.empty() || *End || !std::isfinite(Value))
    return std::nullopt;
  return Value;
}

Seconds waitBeforeRetry(const HttpResponse &Reply, unsigned Try) {
  if (std::optional<double> Count = numberIn(Reply.header("retry-after-ms")))
    return Seconds(*Count / 1000);
  std::string After = Reply.header("retry-after");
  if (std::optional<double> Count = numberIn(After))
    return Seconds(*Count);
  if (std::tm Date{}; strptime(After.c_str(), "%a, %d %b %Y %T GMT", &Date))
    return Seconds(std::difftime(timegm(&Date), std::time(nullptr)));
  return Seconds(0.5 * (1 << Try));
}

std::string serverComplaint(const HttpResponse &Reply) {
  Json Body = jsonOrNull(Reply.Body);
  std::string Said = textAt(Body, "/error/message") + textAt(Body, "/error") +
                     textAt(Body, "/message");
  return fmt::format("the server answered HTTP {}: {}", Reply.Status,
                     oneLine(Said.empty() ? Reply.Body : Said));
}

} // namespace

ChatClient::ChatClient(const RunnerOptions &Options)
    : Url(Options.BaseUrl.empty() ? environmentValue("OPENAI_BASE_URL")
                                  : Options.BaseUrl),
      Key(environmentValue(Options.KeyVariable)),
      KeyVariable(Options.KeyVariable) {
  if (!isHttpUrl(Url))
    throw InputError("the openai runner needs a server; give its address, as "
                     "in --base-url http://localhost:8080/v1");
  while (Url.ends_with('/'))
    Url.pop_back();
  if (!Url.ends_with("/chat/completions"))
    Url += "/chat/completions";
}

std::string ChatClient::withoutKey(std::string Text) const {
  // Local servers take any word as a key, and "x" or "ollama" is no secret.
  if (Key.size() >= 8)
    for (size_t At = 0; (At = Text.find(Key, At)) != std::string::npos;)
      Text.replace(At, Key.size(), "[key]");
  return Text;
}

Json ChatClient::complete(const Json &Body, Clock::time_point Deadline,
                          std::vector<RunEvent> &Events) const {
  HttpRequest Request{.Url = Url,
                      .Body = dumpJson(Body, -1),
                      .Headers = {{"Content-Type", "application/json"}},
                      .BodyLimit = ChatReplyLimit};
  if (!Key.empty())
    Request.Headers["Authorization"] = "Bearer " + Key;

  for (unsigned Try = 0;; ++Try) {
    Clock::time_point Start = Clock::now();
    if (Start >= Deadline)
      throw runTimedOut("the run timed out");
    Request.Timeout =
        std::chrono::ceil<std::chrono::milliseconds>(Deadline - Start);
    HttpResponse Reply;
    std::string Problem;
    try {
      Reply = sendHttp(Request);
      Reply.Body = withoutKey(std::move(Reply.Body));
      Problem = Reply.succeeded() ? "" : serverComplaint(Reply);
    } catch (const HttpFailure &Error) {
      if (Error.Why == HttpFailure::Cause::TimedOut)
        throw runTimedOut("the server timed out");
      if (Error.Why == HttpFailure::Cause::TooLarge)
        throw;
      Problem = Error.what();
    }
    Events.push_back({"request", std::to_string(Reply.Status), "", Problem,
                      Seconds(Clock::now() - Start).count()});

    if (Reply.succeeded())
      return parseJson(Reply.Body, "the server's reply");
    if (Reply.Status == 400 || Reply.Status == 422)
      throw ChatRefused("{}", Problem);
    if (Reply.Status == 401 || Reply.Status == 403)
      throw Failure("{}; check the key in ${}", Problem, KeyVariable);
    if (Try == MaxChatRetries || (Reply.Status && !worthRetrying(Reply)))
      throw Failure("{}", Problem);
    Seconds Wait = waitBeforeRetry(Reply, Try);
    if (Wait >= Deadline - Clock::now())
      throw runTimedOut(fmt::format(
          "{}; no time is left to wait {:.0f}s for it", Problem, Wait.count()));
    std::this_thread::sleep_for(Wait);
  }
}

} // namespace kreach
