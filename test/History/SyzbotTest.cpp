#include "CrashSamples.h"
#include "MockServer.h"
#include "Testing.h"
#include "kreach/History/SyzbotCache.h"
#include "kreach/Support/Error.h"
#include <atomic>

namespace kreach::test {
namespace {

const std::string SampleBugJson =
    R"({"version": 1, "title": "KASAN: slab-use-after-free Read in foo_send",
  "status": "upstream: reported C repro on 2024/03/01 10:00", "crashes": [{
  "c-reproducer": "/text?tag=ReproC\u0026x=9", "crash-report-link": "/text?tag=CrashReport\u0026amp;x=1f"}]})";

/// Three bugs, of which "bb" is private and "cc" fails while IsDown.
MockReply answerAsDashboard(const MockRequest &Request, bool IsDown) {
  auto Asks = [&](const char *Start) {
    return Request.Target.starts_with(Start);
  };
  if (Asks("/upstream?"))
    return {
        200,
        gzipped(
            R"({"version": 1, "Bugs": [{"title": "a", "link": "/bug?extid=aa"},
              {"title": "b", "link": "/bug?extid=bb"}, {"title": "c", "link": "/bug?id=cc"}]})"),
        {{"Content-Type", "application/json"}, {"Content-Encoding", "gzip"}}};
  if (Asks("/bug?extid=bb"))
    return {307, "<html>sign in</html>", {{"Location", "/login"}}};
  if (Asks("/bug?id=cc") && IsDown)
    return {500, "<html>oops</html>", {{"Content-Type", "text/html"}}};
  if (Asks("/bug?"))
    return {200, SampleBugJson};
  if (Request.Target == "/text?tag=CrashReport&x=1f")
    return {200, SampleReport, {{"Content-Type", "text/plain; charset=utf-8"}}};
  return {200, "<html>a page</html>", {{"Content-Type", "text/html"}}};
}

size_t requestsWith(const MockServer &Server, const std::string &Part) {
  return std::ranges::count_if(Server.requests(), [&](const MockRequest &Sent) {
    return Sent.Target.find(Part) != std::string::npos;
  });
}

TEST_CASE("syzbot-fetch skips a bug that fails, and asks for it next time") {
  std::atomic<bool> IsDown = true;
  MockServer Server(
      [&](const MockRequest &Sent) { return answerAsDashboard(Sent, IsDown); });
  ScratchDirectory Scratch;
  std::vector<std::string> Command = {
      "syzbot-fetch", Server.url("/upstream/s/net"),
      "--out",        Scratch / "c.json",
      "--delay",      "0"};
  ProcessResult First = runKreach(Command);
  CHECK_THAT(First.Out, has("skipped=2"));
  CHECK_THAT(First.Err, has("not public") && has("answered 500"));
  CHECK(SyzbotCache::load(Scratch / "c.json").Bugs.size() == 1);

  IsDown = false;
  CHECK_THAT(runKreach(Command).Out,
             has("bug_count=2\nfetched=1\nalready_had=1"));
  CHECK(requestsWith(Server, "extid=aa") == 1);
  CHECK(requestsWith(Server, "label=subsystems:net&json=1") == 2);
  CHECK(requestsWith(Server, "Repro") == 0);

  SyzbotBug Bug = SyzbotCache::load(Scratch / "c.json").Bugs.at(0);
  CHECK(Bug.Url == Server.url("/bug?extid=aa"));
  CHECK(Bug.Subsystems == std::vector<std::string>{"net"});
  CHECK(Bug.Frames.at(1).Function == "foo_send");
  CHECK(Bug.RelatedFrames.at(1).Function == "foo_close");
  CHECK(Bug.FileHits.at(1) == FileHit{"net/foo/out.c", 41});
}

TEST_CASE("syzbot-fetch waits out a 429 and names an HTML answer") {
  ScratchDirectory Scratch;
  MockServer Busy({{429, "Allowed rate is 100 requests per 1 seconds."},
                   {200, R"({"version": 1, "Bugs": null})"},
                   {200, "<html>", {{"Content-Type", "text/html"}}}});
  std::vector<std::string> Command = {"syzbot-fetch",     Busy.url(), "--out",
                                      Scratch / "c.json", "--delay",  "0"};
  ProcessResult Waited = runKreach(Command);
  CHECK(Waited.succeeded());
  CHECK_THAT(Waited.Err, has("429; trying again in 1s"));
  CHECK_THAT(runKreach(Command).Err,
             has("'text/html' instead of application/json"));
}

TEST_CASE("syzbot-fetch reads a folder, and overwrites no other file") {
  ScratchDirectory Scratch;
  writeFile(Scratch / "in/a.json", SampleBugJson);
  writeFile(Scratch / "in/a.report.txt", SampleReport);
  writeFile(Scratch / "in/broken.json", "{");
  writeFile(Scratch / "in/mine.txt", "kernel BUG at fs/ext4/a.c:3!\n");
  ProcessResult Done =
      runKreach({"syzbot-fetch", Scratch / "in", "--out", Scratch / "c.json"});
  CHECK_THAT(Done.Out, has("bug_count=2") && has("skipped=1"));
  CHECK_THAT(runKreach({"syzbot-stats", Scratch / "c.json"}).Out,
             has("1  use-after-free") && has("1  ext4") &&
                 has("1  net/foo/out.c"));

  CHECK(runKreach(
            {"syzbot-fetch", Scratch / "in", "--out", Scratch / "in/a.json"})
            .Code == 2);
  CHECK(readFile(Scratch / "in/a.json", MiB) == SampleBugJson);
}

TEST_CASE("a cache of kernel-harness loads, and a future one is refused") {
  ScratchDirectory Scratch;
  writeFile(Scratch / "old.json",
            R"({"generated_at": "x", "bug_count": 1, "bugs": [
    {"extid": "aa", "title": "WARNING in f", "status": null, "crash_count": "7",
     "file_hits": [{"path": "fs/a.c", "line": 3}]}]})");
  SyzbotBug Bug = SyzbotCache::load(Scratch / "old.json").Bugs.at(0);
  CHECK(Bug.Type == "warning");
  CHECK(Bug.CrashCount == 7);
  CHECK(Bug.FileHits == std::vector<FileHit>{{"fs/a.c", 3}});

  writeFile(Scratch / "new.json",
            R"({"schema": "kreach.syzbot-cache/2", "bugs": []})");
  CHECK_THROWS_AS(SyzbotCache::load(Scratch / "new.json"), InputError);
}

} // namespace
} // namespace kreach::test
