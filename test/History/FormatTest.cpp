// What is promised to outlast a release or a bad day: answers, stored files.
#include "CrashSamples.h"
#include "Schemas.h"
#include "kreach/History/History.h"
#include "kreach/History/Summaries.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Mail.h"
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

namespace kreach::test {
namespace {

fs::path historyFixture(const char *Name) {
  return projectRoot() / "test/History/Fixtures" / Name;
}

/// A copy of the format-1 database.
struct FirstFormat {
  ScratchDirectory Scratch;
  fs::path File = Scratch / "h.db";

  FirstFormat() {
    writeFile(File, readFile(historyFixture("history-1.db"), MiB));
  }
  ProcessResult run(std::vector<std::string> Arguments) const {
    Arguments.insert(Arguments.begin(), {"history", "--history", File});
    return runKreach(Arguments);
  }
  /// More than SQLite caches, so that an import of it writes before it commits.
  fs::path largeMailbox() const {
    std::string Text;
    for (int Number = 0; Number < 8; ++Number)
      Text +=
          fmt::format("From x Thu Jan  1 00:00:00 1970\nFrom: a@x\nDate: 2 Jan "
                      "2024 10:00:00 +0000\nMessage-ID: <large{}>\n\n{}\n",
                      Number, std::string(MiB / 2, 'x'));
    writeFile(Scratch / "large.mbox", Text, Durability::Cache);
    return Scratch / "large.mbox";
  }
};

TEST_CASE("a history and a syzbot cache of format 1 open, and take more") {
  FirstFormat Past;
  Lifecycle Life = History(Past.File).find(SampleExtid).value();
  CHECK(Life.Versions.at(0).Objections.at(0).Reason == "race");
  CHECK(Life.Fix.value().Title == "foo: serialise close and send");
  writeFile(Past.Scratch / "bug.json",
            R"({"id": "ab", "title": "WARNING in f"})");
  CHECK(importHistory(Past.File, {Past.Scratch / "bug.json"}).Lifecycles == 2);
  CHECK(History(Past.File).find(SampleExtid).value().Versions.size() == 2);

  SyzbotBug Bug =
      SyzbotCache::load(historyFixture("syzbot-cache-1.json")).Bugs.at(0);
  CHECK(Bug.Extid == SampleExtid);
  CHECK(Bug.Frames.at(1) == Frame{"foo_send", "net/foo/out.c", 41});
  CHECK(Bug.FixSites.at(0).Function == "foo_close");
}

TEST_CASE(
    "the answers about crashes, syzbot and the history follow their schemas") {
  FirstFormat Past;
  fs::path Cache = Past.Scratch / "c.json", Report = Past.Scratch / "r.txt";
  writeFile(Report, SampleReport);
  validated("crash", runKreach({"crash", Report, "--json"}).Out);
  validated("syzbot-fetch",
            runKreach({"syzbot-fetch", Report, "--out", Cache, "--json"}).Out);
  validated("syzbot-cache", readFile(Cache, MiB));
  validated("syzbot-stats", runKreach({"syzbot-stats", Cache, "--json"}).Out);
  validated("history-stats", Past.run({"stats", "--json"}).Out);
  validated("lifecycle", Past.run({"export", "--format", "lifecycles"}).Out);
  validated("history-export",
            Past.run({"export", "--out", Past.Scratch / "out", "--json"}).Out);
  validated("history-import",
            Past.run({"import", Past.largeMailbox(), "--json"}).Out);
}

TEST_CASE("the charts are one page that holds the tables and loads nothing") {
  FirstFormat Past;
  Past.run({"stats", "--html", Past.Scratch / "h.html"});
  CHECK_THAT(readFile(Past.Scratch / "h.html", MiB),
             has(R"("quarter":"2024Q1")") && has(R"("name":"race")") &&
                 has("default-src 'none'") && !has("http:"));
}

TEST_CASE("kill -9 during an import loses nothing") {
  FirstFormat Past;
  std::string Before = readFile(Past.File, MiB);
  fs::path Mailbox = Past.largeMailbox(), Pipe = Past.Scratch / "pipe";
  REQUIRE(mkfifo(Pipe.c_str(), 0600) == 0);
  Child Import({siblingProgram("kreach"), "history", "import", Mailbox, Pipe,
                "--history", Past.File});
  // The pipe opens once the import has written the mailbox and waits on it.
  Descriptor Waiting;
  while (!Waiting && !Import.hasEnded())
    Waiting = Descriptor(open(Pipe.c_str(), O_WRONLY | O_NONBLOCK));
  REQUIRE(Import.stop().describe() ==
          ProcessResult{ProcessResult::End::Signalled, 9}.describe());
  REQUIRE(fs::file_size(Past.File) > MiB);
  CHECK(fs::status(Past.File.string() + "-journal").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));

  CHECK_THAT(Past.run({"stats"}).Out, has("1 bug: 1 fixed"));
  CHECK((readFile(Past.File, MiB) == Before));
  CHECK_THAT(Past.run({"import", Mailbox}).Out, has("8 mails"));
}

TEST_CASE("a full disk during an import loses nothing") {
  FirstFormat Past;
  std::string Before = readFile(Past.File, MiB);
  ProcessResult Full = runProcess(
      {"prlimit", "--fsize=500000", siblingProgram("kreach"), "history",
       "import", Past.largeMailbox(), "--history", Past.File});
  CHECK(Full.Code == 1);
  CHECK_THAT(Full.Err, has("free some space"));
  CHECK_THAT(Past.run({"stats"}).Out, has("1 bug: 1 fixed"));
  CHECK((readFile(Past.File, MiB) == Before));
}

TEST_CASE("input past a limit is refused by that limit") {
  FirstFormat Past;
  auto Holding = [&](const char *Name, const std::string &Text,
                     size_t Size = 0) {
    writeFile(Past.Scratch / Name, Text, Durability::Cache);
    fs::resize_file(Past.Scratch / Name, std::max(Size, Text.size()));
    return Past.Scratch / Name;
  };
  CHECK_THAT(
      runKreach({"crash", Holding("r", SampleReport, MaxReportSize + 1)}).Err,
      has("limit of 64 MiB"));
  CHECK_THAT(
      runKreach({"syzbot-stats", Holding("c", "{", MaxCacheSize + 1)}).Err,
      has("limit of 256 MiB"));
  CHECK_THAT(
      runKreach({"syzbot-stats", Holding("d", std::string(99, '['))}).Err,
      has("64 levels"));
  CHECK_THAT(
      Past.run({"import", Holding("m", "From ", MaxMailboxSize + 1)}).Err,
      has("limit of 256 MiB"));
  CHECK_THAT(
      Past.run({"import", Holding("s.jsonl", "\n", MaxMailboxSize + 1)}).Err,
      has("s.jsonl:2") && has("limit of 64 MiB"));
}

} // namespace
} // namespace kreach::test
