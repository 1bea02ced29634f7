#include "kreach/Support/Http.h"
#include "MockServer.h"
#include "Testing.h"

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

} // namespace
} // namespace kreach::test
