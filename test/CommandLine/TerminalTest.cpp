// The real program under a pseudo-terminal.
#include "TinyKernel.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// What a terminal of 60 columns gets from a command line that names $K.
std::string onTerminal(const std::string &Line, const fs::path &In = {}) {
  std::string Shown =
      runProcess(
          {"script", "-qec", "stty cols 60 rows 20; " + Line, "/dev/null"},
          {.Directory = In,
           .Environment = {{"K", siblingProgram("kreach")},
                           {"SHELL", "/bin/sh"},
                           {"TERM", "xterm"},
                           {"PAGER", "cat"},
                           {"KREACH_PAGER", std::nullopt},
                           {"LESS", std::nullopt},
                           {"COLUMNS", std::nullopt},
                           {"NO_COLOR", std::nullopt}},
           .Timeout = std::chrono::minutes(2)})
          .Out;
  std::erase(Shown, '\r');
  return Shown;
}

size_t widestLine(const std::string &Text) {
  size_t Widest = 0;
  for (std::string_view Line : splitLines(Text))
    Widest = std::max(Widest, Line.size());
  return Widest;
}

const char *const TwoFunctions =
    "int leaf(int n) { return n; }\n"
    "long __do_sys_demo(int n) { return leaf(n); } /* \033]0;title\007 */\n";

} // namespace

TEST_CASE("a terminal gets colour unless the user says no") {
  TinyKernel Kernel(TwoFunctions);
  Kernel.index();
  auto Shown = [&](const char *Line) {
    return onTerminal(Line, Kernel.root());
  };
  CHECK_THAT(Shown("$K show leaf"), has("\033[36mmain.c:1\033[m"));
  CHECK_THAT(Shown("$K show lea"), has("\033[1;31merror:\033[m"));
  for (const char *Line : {"NO_COLOR=1 $K show leaf", "TERM=dumb $K show leaf",
                           "$K show leaf | cat", "$K show leaf --color never",
                           "$K show leaf --json"})
    CHECK_THAT(Shown(Line), has("main.c") && !has("\033"));
  CHECK_THAT(Kernel.run({"show", "leaf", "--color", "always"}).Out,
             has("\033[36m"));
  for (const char *Line : {"$K show __do_sys_demo", "$K callers leaf"})
    CHECK_THAT(Shown(Line), has("]0;title") && !has("\033]") && !has("\007"));
}

TEST_CASE("answers on a terminal go through the pager") {
  TinyKernel Kernel(TwoFunctions);
  Kernel.index();
  auto Paged = [&](const std::string &Line) {
    return onTerminal("export NO_COLOR=1 PAGER='sed \"s/^/$LESS|/\"'; " + Line,
                      Kernel.root());
  };
  CHECK_THAT(Paged("$K show leaf"), has("FRX|leaf  main.c:1"));
  CHECK_THAT(Paged("LESS=S $K --help"), has("S|Usage:"));
  CHECK_THAT(Paged("KREACH_PAGER='tr a-z A-Z' $K show leaf"), has("MAIN.C:1"));
  for (const char *Line :
       {"$K --no-pager show leaf", "$K show leaf | cat", "PAGER= $K show leaf",
        "PAGER=not-installed $K show leaf"})
    CHECK_THAT(Paged(Line), has("leaf  main.c:1") && !has("|"));
  CHECK_THAT(Paged("$K index"), has("2 functions") && !has("FRX|"));
  CHECK_THAT(Paged("PAGER=true $K manual; echo code $?"), has("code 0"));
  CHECK_THAT(Paged("$K show lea; echo code $?"),
             has("error:") && has("code 2"));
}

TEST_CASE("--help is grouped by job, and fits the terminal") {
  std::string Help = runKreach({"--help"}).Out;
  CHECK_THAT(Help, has("Follow calls, locks and lifetimes:\n  callers"));
  CHECK(widestLine(Help) > 60);
  CHECK(widestLine(onTerminal("NO_COLOR=1 $K scan --help")) <= 60);
  CHECK(widestLine(onTerminal("NO_COLOR=1 COLUMNS=76 $K --help")) <= 76);
}

TEST_CASE("a person gets words where a pipe gets KEY=VALUE") {
  TinyKernel Kernel(TwoFunctions);
  ScratchDirectory Out;
  REQUIRE(Kernel.run({"scan", "--out", Out.path()}).succeeded());
  CHECK_THAT(Kernel.run({"status", Out.path()}).Out, has("pending_rank=None"));
  for (auto [Command, Expected] :
       {std::pair("status", "0 of "),
        {"inspect", "rank  score  function"},
        {"record --rank 1 --verdict not_cve_candidate", "recorded rank  1"},
        {"status", "Latest verdicts\n  rank 1"},
        {"report", "report.html"},
        {"doctor", "index ok"}})
    CHECK_THAT(onTerminal(fmt::format("NO_COLOR=1 $K {} '{}'", Command,
                                      Out.path().string()),
                          Kernel.root()),
               has(Expected) && !has("=") && !has("None"));
}
