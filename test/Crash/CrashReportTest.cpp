#include "kreach/Crash/CrashReport.h"
#include "CrashSamples.h"
#include "Testing.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"
#include <random>

namespace kreach::test {
namespace {

CrashReport parsedCrash(const std::string &Text) {
  std::optional<CrashReport> Report = parseCrashReport(Text);
  REQUIRE(Report);
  return *Report;
}

std::string functionsOf(const std::vector<Frame> &Frames) {
  std::vector<std::string> Names;
  for (const Frame &At : Frames)
    if (!isMachinery(At))
      Names.push_back(At.Function);
  return join(Names, " ");
}

TEST_CASE("a KASAN report gives its title, object and three stacks") {
  CrashReport Report = parsedCrash(SampleReport);
  CHECK(Report.Title == "KASAN: slab-use-after-free Read in foo_send");
  CHECK(Report.Type == "use-after-free");
  CHECK(Report.GuiltyFile == "net/foo/out.c");
  CHECK(functionsOf(Report.frames()) == "foo_len foo_send foo_ioctl");
  CHECK(functionsOf(Report.frames(StackRole::Allocation)) == "foo_open");
  CHECK(functionsOf(Report.frames(StackRole::Free)) == "foo_close");
  CHECK(describe(Report.Object) ==
        "read of 4 bytes, at offset 8, 64-byte object, in kmalloc-64");
}

TEST_CASE("a page's last owners count, unless the object is in a slab") {
  std::string Owner = "page last free pid 1 tgid 1 stack trace:\n "
                      "bar_drop+0x1/0x2 fs/bar.c:3\n";
  CHECK(parseCrashReport(SampleReport + Owner)->Stacks.size() == 3);
  CHECK(parseCrashReport(
            SampleReport.substr(0, SampleReport.find("Allocated by")) + Owner)
            ->frames(StackRole::Free)
            .at(0)
            .Function == "bar_drop");
}

TEST_CASE("log and quote prefixes change nothing") {
  std::string Prefix =
      GENERATE("> ", "> > ", ">", "[   12.345678] ", "[   12.345678][ T5012] ",
               "<3>[   12.3][    C1] ", "Jan  3 10:11:12 box kernel: ",
               "2024-01-03T10:11:12+0100 box kernel: [ 1.0] ",
               "[Wed Jan  3 10:11:12 2024] ", "> [ 1.5] ", "    ");
  CAPTURE(Prefix);
  std::string Text = "Subject: WARNING in something_else\n\nI saw this:\n";
  for (std::string_view Line : splitLines(SampleReport))
    Text += Prefix + std::string(Line) + "\n";
  CHECK(crashJson(parsedCrash(Text)) == crashJson(parsedCrash(SampleReport)));
}

TEST_CASE("each kind of report is titled and typed") {
  const std::string Trace = "Call Trace:\n schedule+0x1/0x2 "
                            "kernel/sched/core.c:9\n f+0x1/0x2 fs/a/b.c:3\n";
  auto [Head, Title, Type] =
      GENERATE(table<std::string, std::string, std::string>({
          {"BUG: KMSAN: uninit-value in f+0x1/0x2 fs/a/b.c:3",
           "KMSAN: uninit-value in f", "uninit-value"},
          {"UBSAN: shift-out-of-bounds in fs/a/b.c:3:9",
           "UBSAN: shift-out-of-bounds in f", "shift-out-of-bounds"},
          {"WARNING: possible circular locking dependency detected",
           "possible deadlock in f", "deadlock"},
          {"WARNING: CPU: 0 PID: 7 at fs/a/b.c:3 f+0x1/0x2", "WARNING in f",
           "warning"},
          {"WARNING: fs/a/b.c:3 at f+0x1/0x2, CPU#0: a/1", "WARNING in f",
           "warning"},
          {"INFO: task a:1 blocked for more than 143 seconds.",
           "INFO: task hung in f", "hung-task"},
          {"kernel BUG at fs/a/b.c:3!", "kernel BUG in f", "assertion"},
          {"Oops: general protection fault, probably for address 0x1: 0000\n"
           "KASAN: null-ptr-deref in range [0x0-0x7]",
           "general protection fault in f", "null-deref"},
          {"BUG: memory leak", "memory leak in f", "memory-leak"},
          {"no headline at all", "stack trace in f", "other"},
      }));
  CrashReport Report = parsedCrash(Head + "\n" + Trace);
  CHECK(Report.Title == Title);
  CHECK(Report.Type == Type);
  CHECK(Report.GuiltyFile == "fs/a/b.c");
}

TEST_CASE("a data race has two sides, and a deadlock its locks") {
  CrashReport Race = parsedCrash(R"(BUG: KCSAN: data-race in get / set

write to 0xffff1 of 8 bytes by task 1 on cpu 0:
 set+0x1/0x2 block/a.c:2

read to 0xffff1 of 8 bytes by task 2 on cpu 1:
 get+0x1/0x2 block/b.c:5
)");
  CHECK(functionsOf(Race.frames()) == "set");
  CHECK(functionsOf(Race.frames(StackRole::Rival)) == "get");

  CrashReport Lock = parsedCrash(R"(WARNING: possible recursive locking detected
ffff888000000001 (&a->lock){+.+.}-{3:3}, at: inner+0x1/0x2 fs/a/b.c:3

but task is already holding lock:
ffff888000000002 (&b->lock#2){+.+.}-{3:3}, at: outer+0x1/0x2 fs/a/b.c:9

stack backtrace:
Call Trace:
 inner+0x1/0x2 fs/a/b.c:3
 outer+0x1/0x2 fs/a/b.c:10
)");
  CHECK(Lock.Locks == std::vector<std::string>{"&a->lock", "&b->lock#2"});
  CHECK(functionsOf(Lock.frames()) == "inner outer");
  CHECK(functionsOf(Lock.frames(StackRole::Lock)) == "inner");
}

TEST_CASE("frames are read wrapped, decoded, bare, and from the registers") {
  CrashReport Report = parsedCrash(R"(Oops: divide error: 0000
RIP: 0010:top+0x1/0x2 fs/buffer.c:1
Call Trace:
 wrapped+0x1/0x2
fs/a/b.c:7
 decoded (./include/linux/x.h:3 /home/me/linux/fs/a/c.c:8 (discriminator 1)) mod
 bare+0x1/0x2 [mod]
)");
  CHECK(Report.frames() == std::vector<Frame>{{"top", "fs/buffer.c", 1},
                                              {"wrapped", "fs/a/b.c", 7},
                                              {"decoded", "fs/a/c.c", 8},
                                              {"bare"}});
  CHECK(Report.GuiltyFile == "fs/a/b.c");
}

TEST_CASE("a damaged report still gives whole frames") {
  std::mt19937 Random(1);
  for (int Round = 0; Round < 200; ++Round) {
    std::string Text = SampleReport;
    for (int Edit = 0; Edit < 8; ++Edit)
      Text[Random() % Text.size()] = char(Random());
    Text.erase(Random() % Text.size(), Random() % 100);
    CrashReport Report = parsedCrash(Text);
    CHECK(std::ranges::count(Report.Stacks, StackRole::Crash, &Stack::Role) ==
          1);
    CHECK(std::ranges::count(Report.frames(), "", &Frame::Function) == 0);
  }
}

TEST_CASE("kreach crash reads a report and refuses prose") {
  ProcessResult Good =
      runKreach({"crash", "-", "--json"}, {.Input = SampleReport});
  Json Answer = parseJson(Good.Out, "stdout");
  CHECK(Answer["guilty_file"] == "net/foo/out.c");
  CHECK(Answer["free"][1]["function"] == "foo_close");
  CHECK_THAT(runKreach({"crash", "-"}, {.Input = SampleReport}).Out,
             has("foo_send  net/foo/out.c:41"));

  std::string Encoded =
      "From: a@x\nDate: 2 Jan 2024 10:00\nContent-Transfer-"
      "Encoding: quoted-printable\n\nkernel BUG at fs/a=\n/b.c:3!\n";
  CHECK_THAT(runKreach({"crash", "-"}, {.Input = Encoded}).Out,
             has("fs/a/b.c"));

  ProcessResult Bad =
      runKreach({"crash", "-"}, {.Input = "WARNING: wet paint in fs/a.c:3\n"});
  CHECK(Bad.Code == 2);
  CHECK_THAT(Bad.Err, has("holds no kernel crash report"));
}

} // namespace
} // namespace kreach::test
