// MCP over Streamable HTTP. Each POST gets one JSON object, and never a stream.
#include "Protocol.h"
#include "ToolWorker.h"
#include "kreach/Support/HttpServer.h"
#include "kreach/Support/LooseJson.h"
#include "kreach/Support/Regex.h"
#include <atomic>
#include <list>
#include <llvm/ADT/ScopeExit.h>
#include <llvm/Support/Base64.h>
#include <unistd.h>

namespace kreach {
namespace {

/// Some clients take no reply over 32 KiB. This leaves room for the envelope.
constexpr size_t HttpAnswerLimit = 31 * KiB;

HttpResponse jsonResponse(int Status, const Json &Body) {
  return {Status, {{"Content-Type", "application/json"}}, dumpJson(Body, -1)};
}

HttpResponse httpRefusal(int Status, const std::string &Why) {
  return jsonResponse(Status, errorReply({}, {RpcError::InvalidRequest, Why}));
}

/// A web page can reach a loopback port, even under its own site's name. The
/// browser then says so in one of these headers.
bool namesOnlyThisMachine(const HttpVisit &Visit) {
  static const Regex Local(
      R"((?i)^(?:https?://)?(?:localhost|127\.0\.0\.1|\[::1\])(?::\d+)?$)");
  return Local.matches(Visit.header("host")) &&
         (!Visit.Headers.contains("origin") ||
          Local.matches(Visit.header("origin")));
}

/// A request of the stateless revision repeats parts of its body in headers.
void checkMirroredHeaders(const HttpVisit &Visit, const Json &Request) {
  auto Compare = [&](const char *Header, const std::string &InBody) {
    std::string Given = Visit.header(Header);
    if (Given.empty() ||
        (Given != InBody &&
         Given != "=?base64?" + llvm::encodeBase64(InBody) + "?="))
      throw RpcError{RpcError::HeaderMismatch,
                     fmt::format("the header {} is missing, or differs from "
                                 "the body",
                                 Header)};
  };
  const Json &Revision = revisionOf(Request);
  Compare("mcp-protocol-version",
          Revision.is_string() ? Revision.get<std::string>() : "");
  Compare("mcp-method", loose::text(Request, "method"));
  if (member(Request, "method") == "tools/call")
    Compare("mcp-name", loose::text(Request, "/params/name"));
}

/// Under the handshake's revisions, a client takes 404 for a lost session and
/// expects a method's errors with 200.
int httpStatusOf(const Json &Reply, bool Stateless) {
  const Json &Code = member(Reply, "/error/code");
  if (Code.is_null())
    return 200;
  if (Stateless && Code == int(RpcError::NoSuchMethod))
    return 404;
  return Stateless || Code == int(RpcError::InvalidRequest) ? 400 : 200;
}

class HttpEndpoint {
public:
  explicit HttpEndpoint(const ServedTools &Served)
      : Served(Served), Worker(Served) {}

  HttpResponse answer(const HttpVisit &Visit) {
    if (!namesOnlyThisMachine(Visit))
      return httpRefusal(403, "Origin and Host may name only this machine");
    if (!Visit.clientIsOwner())
      return httpRefusal(403, "only the user who runs the server may use it");
    if (Visit.Path != "/mcp")
      return httpRefusal(404, "the server is at /mcp");
    if (Visit.Method != "POST")
      return {405, {{"Allow", "POST"}}};
    Json Message;
    try {
      Message = parseMcp(Visit.Body);
      return answerMessage(Visit, Message);
    } catch (const RpcError &Error) {
      return jsonResponse(Visit.Body.size() > McpMessageLimit ? 413 : 400,
                          errorReply(member(Message, "id"), Error));
    }
  }

private:
  struct RunningCall {
    std::string Session;
    Json Id;
    bool Cancelled = false;
  };

  HttpResponse answerMessage(const HttpVisit &Visit, const Json &Message) {
    std::string Revision = Visit.header("mcp-protocol-version");
    bool Opens = member(Message, "method") == "initialize";
    bool Stateless = !Opens && (Revision == StatelessRevision ||
                                !revisionOf(Message).is_null());
    if (Stateless && Message.contains("id"))
      checkMirroredHeaders(Visit, Message);
    if (!Opens && !Revision.empty())
      checkRevision(Revision);
    cancel(Visit.header("mcp-session-id"), requestCancelledBy(Message));

    Json Reply = replyToMcp(Served.Tools, Message,
                            std::bind_front(&HttpEndpoint::call, this, Visit));
    if (Reply.is_null())
      return {202};
    HttpResponse Response = jsonResponse(httpStatusOf(Reply, Stateless), Reply);
    // A session holds nothing. It only tells one client's ids from another's.
    if (Opens)
      Response.Headers["Mcp-Session-Id"] =
          fmt::format("{}-{}", getpid(), ++Sessions);
    return Response;
  }

  void cancel(const std::string &Session, const Json &Id) {
    std::scoped_lock Held(Guard);
    for (RunningCall &Each : Running)
      Each.Cancelled |=
          !Session.empty() && Each.Session == Session && Each.Id == Id;
  }

  std::optional<ToolResult> call(const HttpVisit &Visit, const Json &Id,
                                 const std::string &Name, const Json &Given) {
    std::unique_lock Adding(Guard);
    auto This =
        Running.insert(Running.end(), {Visit.header("mcp-session-id"), Id});
    Adding.unlock();
    auto Forget = llvm::make_scope_exit([&] {
      std::scoped_lock Held(Guard);
      Running.erase(This);
    });
    std::optional<ToolResult> Result = Worker.call(Name, Given, [&] {
      std::scoped_lock Held(Guard);
      return This->Cancelled || Visit.clientHasLeft();
    });
    // The limit holds for the text as JSON escapes it.
    for (size_t Size;
         Result && (Size = dumpJson(Result->Text).size()) > HttpAnswerLimit;)
      Result->Text = boundedAnswer(Result->Text, Result->Text.size() *
                                                     HttpAnswerLimit / Size);
    return Result;
  }

  const ServedTools &Served;
  ToolWorker Worker;
  std::atomic<unsigned> Sessions = 0;
  std::mutex Guard;
  std::list<RunningCall> Running;
};

} // namespace

void serveMcpHttp(const ServedTools &Served, LoopbackPort Port) {
  HttpEndpoint Endpoint(Served);
  HttpServer Server(std::move(Port), McpMessageLimit,
                    std::bind_front(&HttpEndpoint::answer, &Endpoint));
  while (true)
    pause();
}

} // namespace kreach
