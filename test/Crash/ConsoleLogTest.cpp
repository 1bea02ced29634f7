#include "Reading.h"
#include <fmt/format.h>
#include <random>

namespace kreach::test {
namespace {

const std::string Warning = R"(------------[ cut here ]------------
WARNING: CPU: 0 PID: 7 at fs/w.c:1 warns+0x1/0x9
CPU: 0 PID: 7 Comm: a Not tainted 6.1.0 #1
Call Trace:
 first+0x1/0x9 fs/w.c:2
---[ end trace 0000000000000000 ]---
)";

const std::string Oops = R"(BUG: kernel NULL pointer dereference, address: 0
Oops: 0000 [#1] SMP
RIP: 0010:faults+0x1/0x9 fs/o/p.c:1
Call Trace:
 second+0x1/0x9
 third+0x1/0x9
---[ end trace 0000000000000000 ]---
)";

/// \p Format may use the line's number {0}, a word {1}, a level {2} and a flag
/// {3}, which all vary.
std::string behind(const std::string &Format, const std::string &Text,
                   unsigned Seed = 1) {
  std::mt19937 Random(Seed);
  std::string Log;
  unsigned Number = 95;
  for (std::string_view Line : splitLines(Text)) {
    size_t Variant = Random() % 3;
    Log += fmt::format(fmt::runtime(Format), Number++,
                       std::array{"warn", "err", "alert"}[Variant],
                       std::array{"W", "ERROR", "INFO"}[Variant],
                       " -."[Random() % 3]);
    (Log += Line) += '\n';
  }
  return Log;
}

TEST_CASE("a prefix that the lines share changes nothing") {
  std::string Format = GENERATE(
      "> ", "> > ", ">", "# ", "[{0:5}.345678] ", "[{0:5}.3] [ T5012] ",
      "<3>[{0}.3][    C1] ", "Jan  3 10:11:{0} my-box kernel: ",
      "2024-01-03T10:11:12+0100 box kernel: [ {0}.0] ", "> [ 1.5] ",
      "[Wed Jan  3 10:11:{0} 2024] ", "kern  :{1:6}: ", "3,{0},100,-;",
      "06-01 10:00:00.{0}     0     0 {2}         : ", "[ 1.{0}]{3}(1)[7:a]",
      "\x1b[32m[  +0.{0}] \x1b[0m", "kern.log:{0}:", "10:11 {2} ", "console ");
  CAPTURE(Format);
  std::string Log =
      "Subject: BUG: KASAN: double-free in prose\n\nI saw this:\n" +
      behind(Format, SampleReport);
  CHECK(answerFor(Log) == answerFor(SampleReport));
  CHECK(parsedCrash(Log).Text == parsedCrash(SampleReport).Text);
}

TEST_CASE("a prefix of random fields changes nothing") {
  const std::vector<std::string> Fields = {
      "[{0:5}.1] ", "<{0}>", "{0}:{0} ", "box ", "({1}) ",   "| ",
      "{2} ",       "tty: ", "{0},",     "- ",   "[{1} {0}]"};
  std::mt19937 Random(7);
  for (unsigned Round = 0; Round < 100; ++Round) {
    std::string Format;
    for (size_t Count = 1 + Random() % 5; Count; --Count)
      Format += Fields[Random() % Fields.size()];
    CAPTURE(Format);
    CHECK(answerFor(behind(Format, SampleReport, Round)) ==
          answerFor(SampleReport));
  }
}

TEST_CASE("a shell's prompt may precede the first line") {
  CHECK(answerFor("root@box:~# ./run " + behind("[+{0}] ", Oops)) ==
        answerFor(Oops));
}

TEST_CASE("colours, odd spaces and line ends change nothing") {
  auto [From, To] = GENERATE(table<std::string, std::string>(
      {{" ", "\xC2\xA0"},
       {"Read", "\x1b[1;31mRead\x1b[m"},
       {"\n", "\r\n"},
       {"\n", "\n\r"},
       {"BUG", std::string(3000, '\0') + "BUG"}}));
  std::string Text = SampleReport;
  for (size_t At = 0; (At = Text.find(From, At)) != Text.npos; At += To.size())
    Text.replace(At, From.size(), To);
  CHECK(answerFor(Text) == answerFor(SampleReport));
}

TEST_CASE("doubled lines are read once, and a recursion twice") {
  std::string Text = Oops;
  Text.insert(Text.find(" third"), " second+0x1/0x9\n");
  std::string Doubled;
  for (std::string_view Line : splitLines(Text))
    Doubled += fmt::format("{0}\n{0}\n", Line);
  CHECK(functionsOf(parsedCrash(Text).frames()) ==
        "faults second second third");
  CHECK(answerFor(Doubled) == answerFor(Text));
}

TEST_CASE("two tasks that print at once are told apart") {
  auto [One, Two] = GENERATE(table<std::string, std::string>(
      {{"[ 1.0][  T7] ", "[ 1.0][  C1] "},
       {"4,1,1,-,caller=T7;", "4,1,1,-,caller=T8;"},
       {"[ 1.0] (0)[7:a]", "[ 1.0] (1)[8:b]"}}));
  std::string First = behind(One, Warning + "\n"), Second = behind(Two, Oops),
              Log;
  for (size_t I = 0; I < splitLines(Second).size(); ++I)
    Log += fmt::format("{}\n{}\n", splitLines(First)[I], splitLines(Second)[I]);
  CHECK(parsedCrash(Log, 1).Text == parsedCrash(Oops).Text);
  CHECK(parsedCrash(Log, 2).Text == parsedCrash(Warning).Text);
}

TEST_CASE("a stalled CPU prints its own stack") {
  CHECK(parsedCrash("[ 1.0][ C0] rcu: INFO: rcu_sched detected stalls on CPUs\n"
                    "[ 1.0][ C1] RIP: 0010:spins+0x1/0x9\n")
            .Title == "INFO: rcu detected stall in spins");
}

TEST_CASE("pstore's parts are read in the order of the log") {
  size_t Second = Oops.find("Call Trace"), Third = Oops.find(" third");
  std::string Stored = "Panic#1 Part1\n" + Oops.substr(Third) +
                       "Panic#1 Part3\n" + Oops.substr(0, Second) +
                       "Panic#1 Part2\n" + Oops.substr(Second, Third - Second);
  CHECK(answerFor(Stored) == answerFor(Oops));
  CrashReport TwoBoots = parsedCrash(Stored + Stored);
  REQUIRE(TwoBoots.Log.size() == 1);
  CHECK(TwoBoots.Log[0].Count == 2);
  CHECK(TwoBoots.Log[0].Line == 5);
}

TEST_CASE("of several reports the gravest is the answer, and all are named") {
  std::string Noise;
  for (int I = 0; I < 4000; ++I)
    Noise += "eth0: link is up\n";
  std::string Log = Warning + Warning + Noise + Oops + SampleReport;
  CrashReport Report = parsedCrash(Log);
  CHECK(Report.Text == parsedCrash(Oops).Text);
  CHECK(Report.Number == 2);
  REQUIRE(Report.Log.size() == 3);
  CHECK(Report.Log[0].Count == 2);
  CHECK(Report.Log[1].Line == 4013);
  CHECK(parsedCrash(Log, 1).GuiltyFile == "fs/w.c");
  CHECK(parsedCrash(Log, 3).Type == "use-after-free");
  CHECK_THROWS_WITH(parsedCrash(Log, 4), has("holds 3 reports"));
  CHECK(parseCrashReport(Log)->Title == "WARNING in warns");
  Log.replace(Log.find("6.1.0"), 5, "6.1.0-syzkaller");
  CHECK(parsedCrash(Log).Number == 1);
}

TEST_CASE(
    "the tasks that hang together are in one report, and warnings are not") {
  auto Hung = [](const std::string &Function) {
    return "INFO: task a:1 blocked for more than 143 seconds.\nCall Trace:\n " +
           Function + "+0x1/0x9\n";
  };
  CrashReport Report = parsedCrash(Hung("waits") + Hung("holds") + Warning);
  CHECK(Report.frames().at(0).Function == "waits");
  CHECK(Report.frames(StackRole::Other).at(0).Function == "holds");
  CHECK(Report.Stacks.size() == 2);
  CHECK(
      parsedCrash(Warning + Hung("holds"), 1).frames(StackRole::Other).empty());
}

TEST_CASE("a warning at boot gives way to a later one") {
  std::string Boot = "WARNING: CPU: 0 PID: 1 at a.c:1 probes+0x1/0x9\n"
                     "CPU: 0 PID: 1 Comm: swapper/0 Not tainted\n"
                     "Call Trace:\n kernel_init+0x1/0x9\n";
  CHECK(parsedCrash(Boot + Warning).Title == "WARNING in warns");
}

TEST_CASE("a report without a stack does not take the next one's") {
  CrashReport Report =
      parsedCrash("BUG: Bad rss-counter state mm:1\n"
                  "kernel BUG at a.c:1!\nRIP: 0010:f+0x1/0x9\n");
  CHECK(Report.Title == "kernel BUG in f");
  CHECK(Report.Log.size() == 2);
}

TEST_CASE("the panic that an oops ends in is no further report") {
  std::string Panic = "Kernel panic - not syncing: Fatal exception\n";
  CHECK(parsedCrash(Oops + Panic).Log.size() == 1);
  CHECK(parsedCrash(Panic).Title == "kernel panic: Fatal exception");
}

TEST_CASE("a log of too many different reports is refused") {
  std::string Log;
  for (int I = 0; I <= 10000; ++I)
    Log += fmt::format("BUG: a{}b\n", I);
  CHECK_THROWS_WITH(parsedCrash(Log), has("more than 10000 different reports"));
}

TEST_CASE("kreach crash reads a compressed log, and picks from it") {
  std::string Packed = runProcess({"gzip"}, {.Input = Warning + Oops}).Out;
  ProcessResult Text = runKreach({"crash", "-"}, {.Input = Packed});
  CHECK(Text.Out.starts_with("BUG: unable to handle kernel NULL"));
  CHECK_THAT(Text.Out, has("1  WARNING in warns  (line 2)"));
  Json Picked = parseJson(
      runKreach({"crash", "-", "--pick", "1", "--json"}, {.Input = Packed}).Out,
      "stdout");
  CHECK(Picked["title"] == "WARNING in warns");
  CHECK(Picked["number"] == 1);
  CHECK(Picked["reports"][1]["bug_type"] == "null-deref");
  CHECK(runKreach({"crash", "-", "--pick", "3"}, {.Input = Packed}).Code == 2);
}

} // namespace
} // namespace kreach::test
