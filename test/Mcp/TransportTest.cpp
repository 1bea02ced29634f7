// The two transports, with tools that hang, crash or flood.
#include "StandIn.h"
#include "TinyKernel.h"
#include "kreach/Mcp/Server.h"
#include "kreach/Support/HttpServer.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <csignal>
#include <future>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace kreach;
using namespace kreach::test;
using namespace std::chrono_literals;

namespace {

using HeaderMap = std::map<std::string, std::string>;

std::string callOf(const std::string &Name, int Id = 1,
                   const Json &Arguments = Json::object()) {
  return dumpJson({{"jsonrpc", "2.0"},
                   {"id", Id},
                   {"method", "tools/call"},
                   {"params", {{"name", Name}, {"arguments", Arguments}}}},
                  -1);
}

std::string cancellationOf(int Id) {
  return dumpJson({{"jsonrpc", "2.0"},
                   {"method", "notifications/cancelled"},
                   {"params", {{"requestId", Id}}}},
                  -1);
}

/// One line, or what came before the end.
std::string lineFrom(const Descriptor &From) {
  std::string Line;
  for (char C = 0; read(From.get(), &C, 1) == 1 && C != '\n';)
    Line += C;
  return Line;
}

/// A server in a process of its own.
class RoughServer {
public:
  enum Transport : uint8_t { Stdio, Http };

  explicit RoughServer(Transport Over) {
    ServedTools Served{.Prepare = [this] {
      writeFile(Notes / "preparing", "");
      while (fs::exists(Notes / "stale"))
        std::this_thread::sleep_for(5ms);
      writeFile(Notes / "prepared", "");
    }};
    auto Add = [&](const char *Name, const std::function<std::string()> &Run) {
      Served.Tools.add({Name, "", "{}", [Run](const Json &) { return Run(); }});
    };
    Add("quick", [] { return "done"; });
    Add("crash", [] { return std::to_string(raise(SIGKILL)); });
    Add("flood",
        [] { return join(std::vector(9000, std::string("\t\"x")), "\n"); });
    Add("hang", [this] {
      writeFile(Notes / "hanging", std::to_string(getpid()));
      return std::to_string(sleep(60));
    });

    LoopbackPort Port(0);
    Url = "http://127.0.0.1:" + std::to_string(Port.Number);
    int Ends[2];
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, Ends) == 0);
    Client = Descriptor(Ends[0]);
    Descriptor Inner(Ends[1]);
    std::fflush(stdout);
    Process = fork();
    if (Process)
      return;
    dup2(Inner.get(), STDIN_FILENO);
    dup2(Inner.get(), STDOUT_FILENO);
    if (Over == Http)
      serveMcpHttp(Served, std::move(Port));
    serveMcp(Served);
    _exit(0);
  }
  ~RoughServer() {
    kill(Process, SIGKILL);
    waitpid(Process, nullptr, 0);
  }

  void say(const std::string &Line) const {
    REQUIRE(dprintf(Client.get(), "%s\n", Line.c_str()) > 0);
  }
  Json reply() const { return parseJson(lineFrom(Client), "the reply"); }
  HttpResponse post(const std::string &Body, const HeaderMap &Headers = {},
                    std::chrono::milliseconds Timeout = 20s) const {
    return sendHttp({Url + "/mcp", Body, Headers, Timeout});
  }
  std::string awaitNote(const char *Name) const {
    for (int Try = 0; Try < 2000 && !fs::exists(Notes / Name); ++Try)
      std::this_thread::sleep_for(5ms);
    return readFile(Notes / Name, KiB);
  }

  ScratchDirectory Notes;
  std::string Url;
  Descriptor Client;
  pid_t Process = 0;
};

Json bodyOf(const HttpResponse &Reply) {
  return parseJson(Reply.Body, "the reply");
}

} // namespace

TEST_CASE("a cancelled call stops and gets no reply, and the others go on") {
  RoughServer Server(RoughServer::Stdio);
  Server.say(callOf("hang", 1));
  int Worker = std::stoi(Server.awaitNote("hanging"));
  for (const std::string &Line :
       {callOf("hang", 2), callOf("quick", 3), cancellationOf(2),
        cancellationOf(99), cancellationOf(1)})
    Server.say(Line);
  CHECK(Server.reply()["id"] == 3);
  CHECK_FALSE(staysAlive(Worker));
}

TEST_CASE("a cancellation lets the work that every call needs finish") {
  RoughServer Server(RoughServer::Stdio);
  writeFile(Server.Notes / "stale", "");
  Server.say(callOf("hang"));
  Server.awaitNote("preparing");
  Server.say(cancellationOf(1));
  std::this_thread::sleep_for(200ms);
  fs::remove(Server.Notes / "stale");
  CHECK_NOTHROW(Server.awaitNote("prepared"));
}

TEST_CASE("a tool that crashes costs one call, and none outlives the server") {
  RoughServer Server(RoughServer::Stdio);
  for (const char *Name : {"crash", "quick", "hang"})
    Server.say(callOf(Name));
  CHECK(Server.reply()["result"]["isError"] == true);
  CHECK(Server.reply()["result"]["content"][0]["text"] == "done");
  int Worker = std::stoi(Server.awaitNote("hanging"));
  kill(Server.Process, SIGKILL);
  CHECK_FALSE(staysAlive(Worker));
}

TEST_CASE("the real server answers from the index over HTTP") {
  TinyKernel Kernel("void inner(void) {}\nvoid outer(void) { inner(); }\n");
  Kernel.index();
  Child Serving(
      {siblingProgram("kreach"), "-C", Kernel.root(), "mcp", "--http", "0"});
  std::string Url = lineFrom(Serving.Out);
  REQUIRE(Url.starts_with("http://127.0.0.1:"));
  auto Callers = [&] {
    return sendHttp({Url, callOf("callers", 1, {{"function", "inner"}})}).Body;
  };
  CHECK_THAT(Callers(), has("outer"));
  Kernel.write("main.c", "void inner(void) {}\nvoid other(void) { inner(); }");
  CHECK_THAT(Callers(), has("other") && !has("outer"));
  CHECK_THAT(Kernel.run({"mcp", "--http", Url.substr(17, Url.size() - 21)}).Err,
             has("choose another port"));
}

TEST_CASE("a web page of another site is refused") {
  RoughServer Server(RoughServer::Http);
  auto Status = [&](const char *Header, const char *Value) {
    return Server.post(callOf("quick"), {{Header, Value}}).Status;
  };
  for (const char *Origin :
       {"https://site.example", "null", "http://localhost.site.example",
        "http://127.0.0.1@site.example"})
    CHECK(Status("Origin", Origin) == 403);
  CHECK(Status("Host", "site.example:80") == 403);
  CHECK_FALSE(fs::exists(Server.Notes / "preparing"));
  CHECK(Status("Origin", "http://LocalHost:6274") == 200);
  CHECK(Status("Host", "localhost") == 200);
}

TEST_CASE("another user of the machine is refused") {
  if (geteuid() != 0) {
    WARN("only root can act as another user");
    return;
  }
  RoughServer Server(RoughServer::Http);
  auto StatusFor = [&](const char *User) {
    return runProcess({"setpriv", "--reuid", User, "bash", "-c",
                       R"(exec 3<> /dev/tcp/127.0.0.1/${0##*:}
                          printf 'GET /mcp HTTP/1.0\r\nHost: localhost\r\n\r\n' >&3
                          head -1 <&3)",
                       Server.Url})
        .Out;
  };
  CHECK_THAT(StatusFor("65534"), has("403"));
  CHECK_THAT(StatusFor("0"), has("405"));
}

TEST_CASE("each kind of request gets the status that the protocol names") {
  RoughServer Server(RoughServer::Http);
  CHECK(Server.post(cancellationOf(1)).Status == 202);
  CHECK(Server.post("{").Status == 400);
  CHECK(Server.post(std::string(5 * MiB, ' ')).Status == 413);
  CHECK(sendHttp({Server.Url + "/other", "{}"}).Status == 404);
  CHECK(Server.post(callOf("unknown")).Status == 200);
  HttpResponse Future =
      Server.post(callOf("quick"), {{"MCP-Protocol-Version", "2099-01-01"}});
  CHECK(Future.Status == 400);
  CHECK(bodyOf(Future)["error"]["code"] == -32022);

  Json Call = parseJson(callOf("quick"), "the call");
  Call["params"]["_meta"] = {
      {"io.modelcontextprotocol/protocolVersion", "2026-07-28"},
      {"io.modelcontextprotocol/clientCapabilities", Json::object()}};
  HeaderMap Mirrored{{"MCP-Protocol-Version", "2026-07-28"},
                     {"Mcp-Method", "tools/call"},
                     {"Mcp-Name", "=?base64?cXVpY2s=?="}};
  CHECK(Server.post(dumpJson(Call), Mirrored).Status == 200);
  for (const auto &Header : Mirrored) {
    HeaderMap Missing = Mirrored, Wrong = Mirrored;
    Missing.erase(Header.first);
    Wrong[Header.first] = "other";
    for (const HeaderMap &Faulty : {Missing, Wrong}) {
      HttpResponse Refused = Server.post(dumpJson(Call), Faulty);
      CHECK(Refused.Status == 400);
      CHECK(bodyOf(Refused)["error"]["code"] == -32020);
    }
  }
  Call["method"] = Mirrored["Mcp-Method"] = "resources/list";
  CHECK(Server.post(dumpJson(Call), Mirrored).Status == 404);
}

TEST_CASE("a reply over HTTP fits in 32 KiB") {
  RoughServer Server(RoughServer::Http);
  std::string Body = Server.post(callOf("flood")).Body;
  CHECK(Body.size() <= 32 * KiB);
  CHECK(Body.size() > 28 * KiB);
  CHECK_THAT(Body, has("ask for less"));
}

TEST_CASE("over HTTP, a call stops when its own client leaves or cancels") {
  RoughServer Server(RoughServer::Http);
  auto NewSession = [&] {
    return HeaderMap{
        {"Mcp-Session-Id",
         Server.post(R"({"jsonrpc":"2.0","id":0,"method":"initialize"})")
             .header("mcp-session-id")}};
  };
  HeaderMap Own = NewSession(), Other = NewSession();
  bool Leaves = GENERATE(true, false);
  auto Call = std::async(std::launch::async, [&] {
    return Server.post(callOf("hang"), Own, Leaves ? 1s : 20s).Status;
  });
  int Worker = std::stoi(Server.awaitNote("hanging"));
  if (Leaves) {
    CHECK_THROWS_AS(Call.get(), HttpFailure);
  } else {
    Server.post(cancellationOf(1), Other);
    CHECK(Call.wait_for(200ms) == std::future_status::timeout);
    Server.post(cancellationOf(1), Own);
    CHECK(Call.get() == 202);
  }
  CHECK_FALSE(staysAlive(Worker));
  CHECK_THAT(Server.post(callOf("quick")).Body, has("done"));
}
