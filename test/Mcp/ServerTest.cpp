#include "kreach/Mcp/Server.h"
#include "Testing.h"
#include "kreach/Support/Json.h"
#include <random>

using namespace kreach;

namespace {

const Toolbox &echoTools() {
  static Toolbox Tools;
  if (Tools.tools().empty())
    Tools.add({"echo", "Repeats", R"({"type":"object","required":["text"]})",
               [](const Json &Given) { return Given["text"].dump(); }});
  return Tools;
}

Json sendLine(const std::string &Line) {
  return parseJson(answerMcp(echoTools(), Line), "the reply");
}

Json ask(const std::string &Method, const Json &Params = Json::object()) {
  return sendLine(dumpJson(
      {{"jsonrpc", "2.0"}, {"id", 7}, {"method", Method}, {"params", Params}},
      -1));
}

Json withRevision(const std::string &Revision, Json Params = Json::object()) {
  Params["_meta"] = {
      {"io.modelcontextprotocol/protocolVersion", Revision},
      {"io.modelcontextprotocol/clientCapabilities", Json::object()}};
  return Params;
}

} // namespace

TEST_CASE("the handshake echoes a known revision and otherwise offers ours") {
  auto Agreed = [](const char *Asked) {
    return ask("initialize",
               {{"protocolVersion", Asked}})["result"]["protocolVersion"];
  };
  CHECK(Agreed("2024-11-05") == "2024-11-05");
  CHECK(Agreed("1999-01-01") == "2025-11-25");
  CHECK(ask("ping")["result"] == Json::object());
  CHECK(answerMcp(echoTools(),
                  R"({"jsonrpc":"2.0","method":"notifications/initialized"})")
            .empty());
  Json Listed = ask("tools/list")["result"];
  CHECK(Listed["tools"][0]["annotations"]["readOnlyHint"] == true);
  CHECK_FALSE(Listed.contains("resultType"));
}

TEST_CASE("the stateless revision needs no handshake") {
  Json Found = ask("server/discover", withRevision("2026-07-28"))["result"];
  CHECK(Found["supportedVersions"][0] == "2026-07-28");
  CHECK(Found.contains("ttlMs"));
  Json Called = ask("tools/call",
                    withRevision("2026-07-28", {{"name", "echo"},
                                                {"arguments", {{"text", 1}}}}));
  CHECK(Called["result"]["resultType"] == "complete");
  CHECK(Called["result"]["content"][0]["text"] == "1");
  CHECK(ask("ping", withRevision("2026-07-28"))["error"]["code"] == -32601);
  CHECK(ask("server/discover")["error"]["code"] == -32602);
  Json Refused = ask("tools/list", withRevision("2099-01-01"))["error"];
  CHECK(Refused["code"] == -32022);
  CHECK(Refused["data"]["requested"] == "2099-01-01");
}

TEST_CASE("a bad argument is the model's to fix, a bad request the client's") {
  CHECK(ask("tools/call", {{"name", "echo"}})["result"]["isError"] == true);
  CHECK(ask("tools/call", {{"name", "rm"}})["error"]["code"] == -32602);
  CHECK(ask("tools/call", 5)["error"]["code"] == -32602);
  CHECK(ask("resources/list")["error"]["code"] == -32601);
  CHECK(sendLine("{")["error"]["code"] == -32700);
  CHECK(sendLine(std::string(100000, '['))["error"]["code"] == -32700);
  CHECK(sendLine("[]")["error"]["code"] == -32600);
  CHECK(sendLine(R"([{"jsonrpc":"2.0","id":"a","method":"ping"}])")[0]["id"] ==
        "a");
}

TEST_CASE("an error has its request's id, or none, and never null") {
  CHECK(sendLine(R"({"id":"a"})")["id"] == "a");
  for (const char *Line : {"{", "[]", R"({"id":null,"method":"ping"})"})
    CHECK_FALSE(sendLine(Line).contains("id"));
}

TEST_CASE("a damaged message gets one line of JSON or nothing") {
  std::mt19937 Random(5);
  for (int Round = 0; Round < 500; ++Round) {
    std::string Line =
        R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":)"
        R"({"name":"echo","arguments":{"text":"a"},"_meta":{}}})";
    Line[Random() % Line.size()] = char(Random());
    std::string Reply = answerMcp(echoTools(), Line);
    CHECK((Reply.empty() ||
           (Json::accept(Reply) && Reply.find('\n') == std::string::npos)));
  }
}
