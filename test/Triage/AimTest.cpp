#include "GuardedKernel.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

const Edit Unguarded{"net/port.c", "\tnote();\n", "\tnote();\n\tnote();\n"};
const Edit ForIngress{"net/port.c", "\t\twipe();", "\t\tnote();"};

std::string whyOf(const Json &Verdict) { return Verdict["changes"][0]["why"]; }

TEST_CASE("the path and the options meet the conditions of the changed line") {
  for (bool Reversed : {false, true}) {
    Json Verdict = verdictOn(diffOf({ForIngress}, Reversed));
    CHECK_THAT(whyOf(Verdict), has("ingress_init > port_bind") &&
                                   has("only if kind is PORT_INGRESS"));
    CHECK(Verdict["EnableConfigs"].get<Words>() == Words{"INGRESS"});
  }
  Json Plain = verdictOn(diffOf({Unguarded}));
  CHECK_THAT(whyOf(Plain),
             has("__x64_sys_bind > port_bind") && !has("only if"));
  CHECK(Plain["EnableConfigs"].empty());
  Json Spare = verdictOn(diffOf({{"net/port.c", "kfree(0)", "note()"}}));
  CHECK_THAT(whyOf(Spare),
             has("spare_init sets it, which is not on this path"));
  CHECK(Spare["EnableConfigs"].get<Words>() == Words{"SPARE"});
}

TEST_CASE("the path has the gates of the changed line") {
  auto After = [](const std::string &Line) {
    return whyOf(
        verdictOn(diffOf({{"net/admin.c", Line, Line + "\tnote();\n"}})));
  };
  CHECK_THAT(After("\t\treturn -1;\n"), has("(root)"));
  CHECK_THAT(After("long __x64_sys_read(void *user)\n{\n"), has("(user)"));
}

TEST_CASE("a trace in the commit message chooses the path") {
  std::string Message =
      "From: a@example.org\nSubject: [PATCH] port: fix\n\n"
      "BUG: KASAN: slab-use-after-free in port_bind+0x10/0x20\nCall Trace:\n"
      " port_bind+0x10/0x20\n ingress_init+0x1/0x2\n---\n";
  CHECK_THAT(whyOf(verdictOn(Message + diffOf({Unguarded}))),
             has("ingress_init > port_bind") && has("commit message's trace"));
}

TEST_CASE("patch_state says whether the tree has the patch") {
  CHECK(verdictOn(diffOf({ForIngress}))["patch_state"] == "missing");
  CHECK(verdictOn(diffOf({ForIngress}, true))["patch_state"] == "applied");
}

TEST_CASE("a patch that fits neither way is judged by its functions' names") {
  auto Misfit = [](const std::string &File, const std::string &Function,
                   const std::string &Added = "\tother();") {
    return fmt::format("--- a/{0}\n+++ b/{0}\n@@ -90,2 +90,3 @@ void {1}(int)\n"
                       " \telder();\n+{2}\n \tolder();\n",
                       File, Function, Added);
  };
  for (const char *File : {"net/port.c", "net/moved.c"}) {
    Json Verdict = verdictOn(Misfit(File, "port_bind"));
    CHECK(Verdict["patch_state"] == "differs");
    CHECK(Verdict["uncertain"] == true);
    CHECK(Verdict["FocusSymbols"].get<Words>() == Words{"port_bind"});
    CHECK_THAT(Verdict["Reasoning"],
               has("found by name") && has("__x64_sys_bind > port_bind"));
    CHECK(Verdict["security_unchecked"].size() == 1);
  }
  CHECK(rulesOf(verdictOn(Misfit("net/port.c", "port_bind", "\t/* x */"))) ==
        "comment");
  CHECK(rulesOf(verdictOn(Misfit("drivers/card.c", "card_probe"))) ==
        "hardware");
  CHECK_THAT(whyOf(verdictOn(Misfit("net/port.c", "port_gone"))),
             has("no such function"));
  CHECK(runTriage(Misfit("src/main.c", "other_project")).Code == 2);
  CHECK(runTriage(Misfit("net/port.c", "port_bind"), {"--fail-on-finding"})
            .Code == 2);
}

TEST_CASE("a syzkaller config aims at a change, or at the top of a scan") {
  ScratchDirectory Out;
  auto ConfigFor = [&](const Edit &Change) {
    verdictOn(diffOf({Change}), {"--syzkaller-config", Out / "c"});
    return readJson(Out / "c", MiB);
  };
  Json Config = ConfigFor(ForIngress);
  Json Areas = Config["experimental"]["focus_areas"];
  REQUIRE(Areas.size() == 3);
  CHECK(Areas[0]["filter"]["functions"][0] == R"(^(port_bind)(\.|$))");
  CHECK(Areas[1]["filter"]["files"][0] == R"((^|/)(net/port\.c)$)");
  CHECK(!Areas[2].contains("filter"));
  CHECK_THAT(Config["enable_syscalls"].dump(),
             has("\"bpf\"") && has("clock_gettime") && !has("keyctl"));
  // syzkaller would refuse a syscall that it does not describe.
  Json Unknown = ConfigFor({"net/admin.c", "return -2", "return -5"});
  CHECK(Unknown.contains("experimental"));
  CHECK(!Unknown.contains("enable_syscalls"));
  CHECK(ConfigFor({"net/port.c", "\tnote();", "\tnote(); /* x */"}).empty());

  guardedKernel().ask({"scan", "--in", "net/ingress.c", "--out", Out / "review",
                       "--syzkaller-config", Out / "scan"});
  CHECK_THAT(readFile(Out / "scan", MiB),
             has("net/ingress") && !has("net/port"));
}

} // namespace
} // namespace kreach::test
