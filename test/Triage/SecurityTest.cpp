#include "GuardedKernel.h"
#include "StandIn.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Text.h"

namespace kreach::test {
namespace {

const std::string AdminCheck =
    "\tif (!capable(CAP_SYS_ADMIN))\n\t\treturn -1;\n";
const Edit DropBound{"net/admin.c", "\tif (at >= 4)\n\t\treturn -3;\n", ""};

/// "EFFECT FUNCTION" for each finding.
std::string effectsOf(const std::vector<Edit> &Edits, bool Reversed = false) {
  Words Found;
  Json Verdict = verdictOn(diffOf(Edits, Reversed));
  for (const Json &One : Verdict["security"])
    Found.push_back(One["effect"].get<std::string>() + ' ' +
                    One["function"].get<std::string>());
  CHECK(Verdict["security_unchecked"].empty());
  return join(Found, ", ");
}

TEST_CASE("a warning that a patch adds or removes is found, and no old one") {
  CHECK(effectsOf({DropBound}) == "adds __x64_sys_read");
  CHECK(effectsOf({DropBound}, true) == "removes __x64_sys_read");
  CHECK(effectsOf({{"net/admin.c", "\treturn slots[old];",
                    "\tnote();\n\treturn slots[old] + 1;"}}) == "");
  CHECK(effectsOf({{"net/admin.c", "__x64_sys_old", "__x64_sys_older"}}) == "");
}

TEST_CASE("the side that the tree holds is parsed only if its facts are lost") {
  TinyKernel Kernel("void kfree(void *);\nint f(int *p) {\nreturn *p;\n}\n");
  Kernel.index();
  ScratchDirectory Out;
  fs::path Worker =
      writeScript(Out / "worker", fmt::format("tee -a {} | $KREACH_REAL",
                                              (Out / "asked").string()));
  auto Parses = [&] {
    writeFile(Out / "asked", "");
    CHECK_THAT(
        Kernel
            .run({"triage", "--patch", "-"},
                 {.Environment = {{"KREACH_WORKER", Worker},
                                  {"KREACH_REAL",
                                   siblingProgram("kreach-extract")}},
                  .Input = "--- a/main.c\n+++ b/main.c\n@@ -2,2 +2,3 @@\n"
                           " int f(int *p) {\n+kfree(p);\n return *p;\n"})
            .Out,
        has("adds"));
    return std::ranges::count(readFile(Out / "asked", MiB), '\n');
  };
  CHECK(Parses() == 1);
  fs::remove_all(Kernel.root() / ".kreach/facts/units");
  CHECK(Parses() == 2);
}

TEST_CASE("a test that the patch removes does not live on in the index") {
  CHECK(effectsOf({{"net/admin.c", "\tif (r.slot >= 4)\n\t\treturn -6;\n",
                    ""}}) == "adds __x64_sys_field");
}

TEST_CASE("a changed summary is followed to a caller in another file") {
  CHECK(effectsOf({{"net/port.c", "p->bound = 0;", "kfree(p);"}}) ==
        "adds __x64_sys_close");
  CHECK(effectsOf({{"net/port.c", "p->bound = 0;", "p->bound = 1;"}}) == "");
  CHECK(effectsOf({{"net/port.c", "capable(CAP_SYS_ADMIN)", "1"}}) ==
        "widens __x64_sys_purge");
}

TEST_CASE("code that is not worth fuzzing is still checked") {
  for (const char *Use :
       {"\tp->kind = 0;\n", "\tpr_info(\"%d\", p->kind);\n"}) {
    Json Verdict = verdictOn(diffOf(
        {{"drivers/card.c", "\treturn 0;", std::string(Use) + "\treturn 0;"}}));
    CHECK(Verdict["WorthFuzzing"] == false);
    REQUIRE(Verdict["security"].size() == 1);
    CHECK(Verdict["security"][0]["detector"] == "use-after-free");
  }
}

TEST_CASE(
    "a check that goes lets more people in, and one that moves does not") {
  Edit Drop{"net/admin.c", AdminCheck, ""};
  CHECK(effectsOf({Drop}) == "widens __x64_sys_erase");
  CHECK(effectsOf({Drop}, true) == "narrows __x64_sys_erase");
  CHECK(effectsOf({Drop,
                   {"net/admin.c", "\twipe();",
                    "\tif (capable(CAP_SYS_ADMIN))\n\t\twipe();"}}) == "");
  CHECK(effectsOf({{"net/admin.c", "if (!capable(CAP_SYS_ADMIN))",
                    "if (!may_wipe())"}}) == "");
  CHECK(effectsOf({{"net/admin.c", "flags && !capable(CAP_SYS_ADMIN)",
                    "flags > 9"}}) == "widens __x64_sys_raw");
}

TEST_CASE("a changed table is reported with its handler") {
  Edit Flag{"net/tables.c", ".flags = GENL_ADMIN_PERM, ", ""};
  CHECK(effectsOf({Flag}) == "widens stat_del");
  CHECK(verdictOn(diffOf({Flag}))["FocusSymbols"][0] == "stat_del");
  CHECK(effectsOf(
            {Flag, {"net/tables.c", "\twipe();", AdminCheck + "\twipe();"}}) ==
        "");
  CHECK(effectsOf({{"net/tables.c", "0200", "0202"}}) ==
        "widens flush_handler");
  CHECK(effectsOf({{"net/tables.c", "0444", "0644"}}) ==
        "widens flush_handler");
  CHECK(effectsOf({{"net/tables.c", "0444", "0400"}}) ==
        "narrows flush_handler");
  CHECK(effectsOf({{"net/tables.c", "0200", "0600"}}) == "");
}

TEST_CASE("code that does not parse is named, and gives no finding") {
  Json Verdict = verdictOn(
      diffOf({{"net/admin.c", "if (at >= 4)", "if (at >= NO_SUCH_LIMIT)"}}));
  CHECK(Verdict["security"].empty());
  CHECK_THAT(Verdict["security_unchecked"].dump(), has("net/admin.c"));
}

TEST_CASE("only a new finding fails the command and reaches SARIF") {
  ScratchDirectory Out;
  auto Results = [&](bool Reversed, int Code) {
    ProcessResult Run = runTriage(diffOf({DropBound}, Reversed),
                                  {"--fail-on-finding", "--sarif", Out / "s"});
    CHECK(Run.Code == Code);
    CHECK_THAT(Run.Out, has("untrusted-index"));
    return readJson(Out / "s", MiB)["runs"][0]["results"];
  };
  CHECK(Results(true, 0).empty());
  Json Added = Results(false, 1);
  REQUIRE(Added.size() == 1);
  CHECK(Added[0]["ruleId"] == "untrusted-index");
  CHECK(Added[0]["locations"][0]["physicalLocation"]["region"]["snippet"]
             ["text"] == "\treturn slots[at];");
  CHECK(runTriage(diffOf({DropBound})).succeeded());
  CHECK(runTriage(diffOf({DropBound}),
                  {"--sarif", Out / "s", "--syzkaller-config", Out / "s"})
            .Code == 2);
}

} // namespace
} // namespace kreach::test
