#include "kreach/Support/Http.h"
#include "MockServer.h"
#include "ScopedVariable.h"
#include "Testing.h"
#include <utility>

namespace kreach::test {
namespace {

std::optional<HttpFailure::Cause> causeOfFailure(const HttpRequest &Request) {
  try {
    sendHttp(Request);
  } catch (const HttpFailure &Error) {
    return Error.Why;
  }
  return std::nullopt;
}

TEST_CASE("HTTP sends the method, headers, body and kreach's name") {
  MockServer Server({MockReply{429, "slow down", {{"Retry-After", "3"}}}});
  HttpResponse Answer = sendHttp({.Url = Server.url("/a?b=1")});
  CHECK(Answer.Status == 429);
  CHECK(Answer.Body == "slow down");
  CHECK(Answer.header("retry-after") == "3");
  std::string Large(2 * MiB, 'x');
  sendHttp({.Url = Server.url(), .Body = Large, .Headers = {{"X-Key", "k"}}});

  std::vector<MockRequest> Seen = Server.requests();
  REQUIRE(Seen.size() == 2);
  CHECK(Seen[0].Method == "GET");
  CHECK(Seen[0].Target == "/a?b=1");
  CHECK(Seen[0].Headers["user-agent"].starts_with("kreach/"));
  CHECK(Seen[1].Method == "POST");
  CHECK(Seen[1].Headers["x-key"] == "k");
  CHECK((Seen[1].Body == Large));
}

TEST_CASE("HTTP decodes gzip and limits the decoded size") {
  std::string Text(100 * KiB, 'a');
  MockServer Server(
      {MockReply{200, gzipped(Text), {{"Content-Encoding", "gzip"}}}});
  CHECK((sendHttp({.Url = Server.url()}).Body == Text));
  CHECK(causeOfFailure({.Url = Server.url(), .BodyLimit = 10 * KiB}) ==
        HttpFailure::Cause::TooLarge);
}

TEST_CASE("HTTP tells a silent server from a broken answer") {
  MockServer Server({{.How = MockReply::Fault::Hang},
                     {.Body = "0123", .How = MockReply::Fault::CutShort}});
  CHECK(causeOfFailure(
            {.Url = Server.url(), .Timeout = std::chrono::milliseconds(500)}) ==
        HttpFailure::Cause::TimedOut);
  CHECK(causeOfFailure({.Url = Server.url()}) ==
        HttpFailure::Cause::Connection);
}

TEST_CASE(
    "HTTP follows no redirect and refuses other schemes and bad headers") {
  MockServer Server({MockReply{307, "", {{"Location", "/login"}}}});
  CHECK(sendHttp({.Url = Server.url()}).Status == 307);
  ScratchDirectory Scratch;
  writeFile(Scratch / "a", "text");
  CHECK_THROWS_AS(sendHttp({.Url = "file://" + (Scratch / "a").string()}),
                  InputError);
  CHECK_THROWS_AS(
      sendHttp({.Url = Server.url(), .Headers = {{"A", "b\r\nC: d"}}}),
      InputError);
  CHECK(Server.requests().size() == 1);
  CHECK(percentEncode("a/b c@d", "@") == "a%2Fb%20c@d");
}

TEST_CASE("this machine is known in any spelling") {
  auto IsLoopback = [](const std::string &Host) {
    return HttpUrl::parse("http://" + Host + "/v1").value().isLoopback();
  };
  for (const char *Host :
       {"localhost:80", "LocalHost.", "llm.localhost", "user:word@localhost",
        "localhost.localdomain", "127.0.0.1", "127.8.9.10", "127.1", "0x7f.1",
        "2130706433", "0177.0.0.1", "0.0.0.0", "0", "[::1]:80", "[::]",
        "[0:0:0:0:0:0:0:1]", "[::ffff:127.0.0.2]"}) {
    INFO(Host);
    CHECK(IsLoopback(Host));
  }
  for (const char *Host : {"localhost.example", "notlocalhost",
                           "localhost@host.example", "127.0.0.1.example",
                           "192.0.2.1", "[2001:db8::1]", "[::ffff:c000:201]"}) {
    INFO(Host);
    CHECK(!IsLoopback(Host));
  }
}

TEST_CASE("only a request to another machine goes through the proxy") {
  MockServer Server({MockReply{}}), Proxy({MockReply{}});
  std::string Port = Server.url().substr(Server.url().rfind(':'));
  ScopedVariable Through("http_proxy", Proxy.url()), None("no_proxy", "none");
  for (const char *Host : {"127.1", "0.0.0.0", "LOCALHOST", "llm.localhost"})
    sendHttp({.Url = std::string("http://") + Host + Port});
  CHECK(Server.requests().size() == 4);
  CHECK(Proxy.requests().empty());
  sendHttp({.Url = "http://model.invalid/v1"});
  CHECK(Proxy.requests().at(0).Target == "http://model.invalid/v1");
}

TEST_CASE("a request is tried again only while that may help") {
  using enum MockReply::Fault;
  MockServer Server({{503},
                     {.Body = "0123", .How = CutShort},
                     {429, "", {{"Retry-After", "7"}}},
                     {404},
                     {500}});
  std::vector<double> Waits;
  HttpRetries Retries{.Tries = 9,
                      .AfterTry = [&](const HttpResponse &, auto &Wait) {
                        if (Wait)
                          Waits.push_back(std::exchange(*Wait, {}).count());
                      }};
  CHECK(sendHttp({.Url = Server.url()}, Retries).Status == 404);
  CHECK(Waits == std::vector<double>{0.5, 1, 7});
  Retries.Tries = 2;
  CHECK(sendHttp({.Url = Server.url()}, Retries).Status == 500);
  CHECK(Server.requests().size() == 6);
}

} // namespace
} // namespace kreach::test
