#include "kreach/History/History.h"
#include "CrashSamples.h"
#include "MockServer.h"
#include "Testing.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Mail.h"
#include "kreach/Support/Text.h"
#include <atomic>
#include <random>

namespace kreach::test {
namespace {

const std::string SampleTag =
    "Reported-by: syzbot+" + SampleExtid + "@syzkaller.appspotmail.com\n";

std::string diffAdding(const std::string &Function, const std::string &Line) {
  return fmt::format("diff --git a/net/foo/out.c b/net/foo/out.c\n"
                     "--- a/net/foo/out.c\n+++ b/net/foo/out.c\n"
                     "@@ -1,2 +1,3 @@ static int {}(struct foo *f)\n"
                     " \tint n;\n+\t{}\n \treturn n;\n",
                     Function, Line);
}

std::string patchBody(const std::string &Diff, const std::string &Notes = "",
                      const std::string &Tag = SampleTag) {
  return "It crashes.\n\n" + Tag + "Signed-off-by: A <a@x>\n---\n" + Notes +
         "\n" + Diff + "-- \n2.39\n";
}

std::string mailOf(const std::string &Id, const std::string &From, int Day,
                   const std::string &Subject, const std::string &Body,
                   const std::string &Parent = "") {
  return fmt::format("From mboxrd@z Thu Jan  1 00:00:00 1970\nFrom: {}\n"
                     "Date: Mon, {} Mar 2024 10:00:00 +0000\nMessage-ID: <{}>\n"
                     "In-Reply-To: <{}>\nSubject: {}\n\n{}\n",
                     From, Day, Id, Parent, Subject, Body);
}

const std::string SampleReportMail =
    mailOf("r", "syzbot <syzbot+" + SampleExtid + "@syzkaller.appspotmail.com>",
           1, "[syzbot] [foo?] KASAN: slab-use-after-free Read in foo_send",
           "syzbot found the following issue on:\n\n" + SampleReport);
const std::string SampleFirstDiff =
    diffAdding("foo_send", "if (!f->peer) return 0;");
const std::string SampleSecondDiff =
    diffAdding("foo_close", "mutex_lock(&f->lock);");
const std::string SampleFirstPatch =
    mailOf("v1", "Ann <ann@x>", 2, "[PATCH net] foo: check the peer",
           patchBody(SampleFirstDiff));
const std::string SampleThread =
    SampleReportMail + SampleFirstPatch +
    mailOf(
        "review", "Rob <rob@x>", 3, "Re: [PATCH net] foo: check the peer",
        "Ann wrote:\n> Is this too slow for the hot path?\n\nThanks. This is "
        "still\nracy, close can run meanwhile.\n",
        "v1") +
    mailOf("bot", "kernel test robot <lkp@intel.com>", 3, "Re: [PATCH net] foo",
           "kernel test robot noticed the following build errors:\n", "v1") +
    mailOf(
        "v2", "Ann <ann@x>", 5, "[PATCH net v2] foo: serialise close and send",
        patchBody(SampleSecondDiff, "v2: fix a typo\nv1: split the patch\n")) +
    mailOf("ok", "patchwork-bot+netdevbpf@kernel.org", 7,
           "Re: [PATCH net v2] foo", "This patch was applied to net.git\n",
           "v2") +
    mailOf("stable", "Sam <sam@x>", 20,
           "[PATCH AUTOSEL 6.1 3/9] foo: serialise",
           patchBody(SampleSecondDiff));

/// A history in a scratch directory.
struct Archive {
  ScratchDirectory Scratch;
  fs::path File = Scratch / "h.db";

  ImportResult import(const std::string &Name, const std::string &Bytes) const {
    writeFile(Scratch / Name, Bytes, Durability::Cache);
    return importHistory(File, {Scratch / Name});
  }
  Lifecycle sample() const { return History(File).find(SampleExtid).value(); }
};

std::string versionsOf(const std::string &Mailbox) {
  Archive Past;
  Past.import("t.mbox", Mailbox);
  std::vector<std::string> Names;
  for (const PatchVersion &Version : Past.sample().Versions)
    Names.push_back(fmt::format("{}.v{}", Version.Attempt, Version.Number));
  return join(Names, " ");
}

TEST_CASE("a thread becomes a lifecycle with reasons, a fix and its distance") {
  Archive Past;
  Past.import("t.mbox.gz", gzipped(SampleThread));
  Lifecycle Life = Past.sample();
  CHECK(Life.Reported == "2024-03-01");
  CHECK(Life.Bug.Subsystems == std::vector<std::string>{"foo"});
  CHECK(Life.Backports == 1);
  REQUIRE(Life.Versions.size() == 2);
  CHECK(Life.Versions[0].Replies == 1);
  CHECK(Life.Versions[0].Shape.Patterns ==
        std::vector<std::string>{"null-check"});

  std::map<std::string, std::string> Reasons;
  for (const Remark &Said : Life.Versions[1].Reasons)
    Reasons[Said.Reason] = Said.Source + ": " + Said.Sentence;
  CHECK(Reasons ==
        std::map<std::string, std::string>{
            {"race", "review: This is still racy, close can run meanwhile."},
            {"build",
             "bot: kernel test robot noticed the following build errors"},
            {"style", "changelog: fix a typo"},
            {"correctness",
             "diff: The fix moved from foo_send() to foo_close()."}});
  REQUIRE(Life.Fix);
  CHECK(Life.Fix->Date == "2024-03-07");
  CHECK(Life.Fix->Locality == "same-file");
  CHECK(Life.Fix->Shape.Patterns == std::vector<std::string>{"lock"});

  CHECK_FALSE(Life.before("2024-03-01"));
  CHECK(Life.before("2024-03-03")->Versions.at(0).Objections.empty());
  CHECK(Life.before("2024-03-05")->Versions.size() == 1);
  CHECK_FALSE(Life.before("2024-03-07")->Fix);
  CHECK(Life.before("2024-03-08")->Fix);
}

TEST_CASE("replies, resends, rivals and series are told from new versions") {
  auto After = [](const std::string &From, const std::string &Subject,
                  const std::string &Body, const std::string &Parent = "") {
    return versionsOf(SampleFirstPatch +
                      mailOf("x", From, 4, Subject, Body, Parent));
  };
  CHECK(After("ann@x", "Re: [PATCH net] foo: check the peer",
              patchBody(SampleSecondDiff), "v1") == "1.v1 1.v2");
  CHECK(After("ann@x", "[PATCH v3] foo: check the peer",
              patchBody(SampleSecondDiff, "", "")) == "1.v1 1.v3");
  CHECK(After("ann@x", "[PATCH RESEND] foo: check the peer",
              patchBody(SampleFirstDiff)) == "1.v1");
  CHECK(After("bob@x", "[PATCH] foo: my way", patchBody(SampleSecondDiff)) ==
        "1.v1 2.v1");
  CHECK(After("bob@x", "Re: [PATCH net] foo: check the peer",
              "#syz test\n" + SampleSecondDiff, "v1") == "1.v1");
  CHECK(After("ann@x", "[PATCH 6.1.y] foo: check the peer",
              patchBody(SampleSecondDiff)) == "1.v1");
  CHECK(versionsOf(mailOf("c", "ann@x", 2, "[PATCH v2 0/2] foo", "Two fixes.") +
                   mailOf("1", "ann@x", 2, "[PATCH v2 1/2] a",
                          patchBody(SampleFirstDiff), "c") +
                   mailOf("2", "ann@x", 2, "[PATCH v2 2/2] b",
                          patchBody(SampleSecondDiff), "c")) == "1.v2");
  CHECK(versionsOf(mailOf("a", "ann@x", 2, "[PATCH] a",
                          patchBody(SampleFirstDiff), "b") +
                   mailOf("b", "rob@x", 3, "Re: a", "a cycle", "a")) == "1.v1");
}

TEST_CASE("an objection to code that then stayed is no reason for a revision") {
  Archive Past;
  Past.import("t.mbox",
              SampleFirstPatch +
                  mailOf("no", "rob@x", 3, "Re: foo",
                         "Is it not racy? Please add a Fixes tag.", "v1") +
                  mailOf("v2", "ann@x", 4, "[PATCH v2] foo: check the peer",
                         patchBody(SampleFirstDiff)));
  std::vector<PatchVersion> Versions = Past.sample().Versions;
  CHECK(Versions.at(0).Objections.size() == 2);
  REQUIRE(Versions.at(1).Reasons.size() == 1);
  CHECK(Versions[1].Reasons[0].Reason == "commit-message");
}

TEST_CASE("importing twice changes nothing, and one bad mail costs that mail") {
  Archive Past;
  std::string Mailbox =
      "From mboxrd@z Thu Jan  1 00:00:00 1970\nSubject: no sender\n\n" +
      SampleThread;
  ImportResult First = Past.import("t.mbox", Mailbox);
  CHECK(First.Mails == 7);
  CHECK(First.Skipped == 1);
  std::string Bytes = readFile(Past.File, 10 * MiB);
  CHECK(Past.import("t.mbox", Mailbox).Mails == 0);
  CHECK_THROWS_AS(Past.import("notes.txt", "hello\n"), InputError);
  CHECK_THROWS_AS(Past.import("cut.gz", gzipped(Mailbox).substr(0, 99)),
                  InputError);
  CHECK((readFile(Past.File, 10 * MiB) == Bytes));
}

TEST_CASE("a mailbox reads the same with a BOM and with any line ends") {
  for (const char *End : {"\r\n", "\r"})
    for (std::string Saved : {"", "\xEF\xBB\xBF"}) {
      for (std::string_view Line : splitLines(SampleThread))
        (Saved += Line) += End;
      CHECK(versionsOf(Saved) == "1.v1 1.v2");
    }
}

TEST_CASE("MIME, encoded headers and list rewriting are undone") {
  Mail Read = parseMail(
      "From: Ann via Foo <list@x>\r\nReply-To: Ann <ANN@x>\r\n"
      "Date: Tue, 2 Jan 2024 23:30:00 -0100\r\n"
      "Subject: =?iso-8859-1?q?caf=E9?=\r\n folded\r\n"
      "Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\n"
      "Content-Type: text/plain; charset=iso-8859-1\r\n"
      "Content-Transfer-Encoding: quoted-printable\r\n\r\n"
      "d=E9j=\r\n=E0\r\n\r\n--b\r\nContent-Type: text/html\r\n\r\n"
      "<p>\r\n--b\r\nContent-Type: application/octet-stream\r\n"
      "Content-Transfer-Encoding: base64\r\n\r\nKysrIGIvYQo=\r\n--b--\r\n");
  CHECK(Read.Author == "ann@x");
  CHECK(Read.Time == "2024-01-03T00:30:00Z");
  CHECK(Read.Subject == "café folded");
  CHECK(Read.Body == "déjà\n+++ b/a\n");
}

TEST_CASE("a damaged mailbox never costs the mail before the damage") {
  std::mt19937 Random(2);
  for (int Round = 0; Round < 15; ++Round) {
    std::string Mailbox = SampleThread;
    for (int Edit = 0; Edit < 30; ++Edit)
      Mailbox[SampleReportMail.size() + 60 +
              Random() % (Mailbox.size() - SampleReportMail.size() - 60)] =
          char(Random());
    Archive Past;
    Past.import("t.mbox", Mailbox);
    CHECK(Past.sample().Bug.GuiltyFile == "net/foo/out.c");
  }
}

TEST_CASE("a git tree and a SyzFix record join one lifecycle") {
  Archive Past;
  fs::path Tree = Past.Scratch / "linux";
  auto Commit = [&](const std::string &Source, const std::string &Message) {
    writeFile(Tree / "net/foo/out.c",
              "int foo_send(void)\n{\n" + Source + "}\n");
    for (std::vector<std::string> Git : {std::vector<std::string>{"init"},
                                         {"add", "."},
                                         {"commit", "-m", Message}}) {
      Git.insert(Git.begin(),
                 {"git", "-c", "user.name=A", "-c", "user.email=a@x"});
      REQUIRE(runProcess(Git, {.Directory = Tree}).succeeded());
    }
  };
  Commit("", "foo: add it");
  Commit("\tkfree(buf);\n",
         "foo: free it\n\nFixes: abcdef012345 (\"foo\")\nCloses: "
         "https://syzkaller.appspot.com/bug?extid=" +
             SampleExtid);
  writeFile(Tree / "Kconfig", "");
  CHECK(importHistory(Past.File, {Tree}).Commits == 1);
  Json Message = {{"message_id", "<p>"},
                  {"from_addr", "Ann <ann@x>"},
                  {"date", "2024-03-02T10:00:00Z"},
                  {"subject", "[PATCH v2] foo: x"},
                  {"body", patchBody(SampleFirstDiff, "", "")}};
  Json Record = {{"bug_id", SampleExtid},
                 {"title", "memory leak in foo_send"},
                 {"first_crash", "2024/03/01 09:00"},
                 {"crashes", {{{"crash_report", SampleReport}}}},
                 {"discussions", {{{"messages", {Message}}}}}};
  CHECK(Past.import("syzfix.jsonl", dumpJson(Record, -1) + "\n{broken\n")
            .Skipped == 1);

  Lifecycle Life = Past.sample();
  CHECK(Life.Reported == "2024-03-01");
  CHECK(Life.Versions.at(0).Number == 2);
  CHECK(Life.Fix.value().Introduced == "abcdef012345");
  CHECK(Life.Fix->Locality == "crashing-function");
  CHECK(Life.Fix->Shape.Patterns == std::vector<std::string>{"missing-free"});
}

TEST_CASE("a foreign or later database is refused and left alone") {
  Archive Past;
  writeFile(Past.File, std::string(200, 'x'));
  CHECK_THROWS_AS(Past.import("t.mbox", SampleThread), InputError);
  CHECK(readFile(Past.File, KiB) == std::string(200, 'x'));

  fs::remove(Past.File);
  Past.import("t.mbox", SampleThread);
  std::string Bytes = readFile(Past.File, 10 * MiB);
  constexpr size_t UserVersionByte = 63;
  Bytes[UserVersionByte] = 9;
  writeFile(Past.File, Bytes);
  CHECK_THROWS_WITH(History(Past.File), has("schema version 9"));
}

TEST_CASE("history fetch stops at a bot check and resumes after it") {
  std::atomic<bool> IsChallenged = true;
  std::string Mailbox = gzipped(SampleThread);
  MockServer Server([&](const MockRequest &Sent) -> MockReply {
    if (Sent.Target.starts_with("/upstream"))
      return {200,
              R"({"Bugs": [{"link": "/bug?extid=)" + SampleExtid + "\"}]}"};
    if (Sent.Target.starts_with("/bug"))
      return {200, R"({"version": 1, "title": "WARNING in foo", "id": "ab"})"};
    return {200,
            IsChallenged ? "<html>Making sure you're not a bot!" : Mailbox};
  });
  Archive Past;
  std::vector<std::string> Command = {"history",
                                      "fetch",
                                      Server.url("/upstream"),
                                      "--lore",
                                      Server.url("/all"),
                                      "--delay",
                                      "0",
                                      "--history",
                                      Past.File};
  CHECK_THAT(runKreach(Command).Err, has("bot check"));
  CHECK(Past.sample().Bug.Title == "WARNING in foo");
  IsChallenged = false;
  CHECK_THAT(runKreach(Command).Out, has("added 0 bugs, 7 mails"));
  CHECK(Server.requests().size() == 5);
  CHECK(Server.requests().back().Method == "POST");
  CHECK(Server.requests().back().Target == "/all/?x=m&t=1&q=" + SampleExtid);
  CHECK(runKreach(Command).succeeded());
  CHECK(Server.requests().size() == 6);
}

TEST_CASE("history stats and export, split by date") {
  Archive Past;
  Past.import("t.mbox", SampleThread);
  CHECK_THAT(runKreach({"history", "stats", "--history", Past.File}).Out,
             has("1 revision, 1 of them after") && has("2024Q1") &&
                 has("race"));
  auto Export = [&](const std::string &Day) {
    runKreach({"history", "export", "--history", Past.File, "--out",
               Past.Scratch / "out", "--split", Day});
    return std::pair{readFile(Past.Scratch / "out/train.jsonl", MiB),
                     readFile(Past.Scratch / "out/test.jsonl", MiB)};
  };
  CHECK_THAT(Export("2025-01-01").first,
             has(R"(\"functions\":[\"foo_close\",\"foo_send\")") &&
                 has(R"(\"fix\":\"lock\")"));
  CHECK(Export("2024-01-01").first.empty());
  CHECK_THAT(Export("2024-01-01").second, has("\"assistant\""));
  CHECK(Export("2024-03-04") == std::pair<std::string, std::string>());
  CHECK(runKreach({"history", "stats", "--history", Past.Scratch / "none"})
            .Code == 2);
}

} // namespace
} // namespace kreach::test
