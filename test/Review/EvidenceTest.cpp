#include "Sample.h"
#include "kreach/Index/Index.h"
#include "kreach/Review/Findings.h"

using namespace kreach;
using namespace kreach::test;

namespace {

struct Checker {
  TinyKernel Kernel;
  std::optional<Index> Built;

  explicit Checker(
      const std::map<std::string, std::string> &Files = sampleFiles())
      : Kernel(Files) {
    Kernel.index();
    Built.emplace(IndexLayout::of(Kernel.root(), {}));
  }

  /// The claims that are not confirmed, as a finding shows them.
  std::string doubts(const Answer &Said) const {
    CheckedEvidence Checked =
        checkEvidence(Said, Said.Target, VisibleTree(Kernel.root()), &*Built);
    std::erase_if(Checked.Claims, [](const Claim &Each) {
      return Each.Found == Claim::Result::Confirmed;
    });
    return evidenceText(Checked);
  }
  std::string doubts(const Citation &Cited) const {
    Answer Said = trueAnswer();
    Said.Citations = {Cited};
    return doubts(Said);
  }
  std::string doubts(std::vector<ClaimedStep> Path) const {
    return doubts(Answer{.CallPath = std::move(Path)});
  }
};

auto contradicted(const std::string &Why) {
  return Catch::Matchers::Matches(R"([\s\S]*contradicted.*)" + Why +
                                  R"([\s\S]*)");
}

auto leftOpen(const std::string &Why) {
  return Catch::Matchers::Matches(R"((  unchecked.*\n)*  unchecked.*)" + Why +
                                  R"(.*\n(  unchecked.*\n)*)");
}

} // namespace

TEST_CASE("citations are looked up") {
  Checker Check;
  auto Cite = [&](int Line, const char *Quote, const char *In = "demo_copy",
                  const std::string &File = "net/demo.c") {
    return Check.doubts(Citation{File, Line, In, Quote});
  };
  CHECK(Cite(7, "table[len]=1;") == "");
  CHECK(Cite(7, "`table[len] = 1;`", "demo_copy()") == "");
  CHECK(Cite(7, "7 table[len] = 1;\n8 demo_log(len +") == "");
  CHECK(Cite(7, "table[len] = 1; demo_log(len + 1);") == "");
  CHECK(Cite(6, "/* No bound. */\n...\nreturn 0;") == "");
  CHECK(Cite(9, "demo_log(len + 1);") == "");
  CHECK(Cite(3, "table[4]", "", Check.Kernel.root() / "net/demo.c") == "");
  CHECK(Cite(3, "return 0;", "demo_spare", "net/unbuilt.h") == "");

  CHECK_THAT(Cite(8, "table[len] = 1;"), contradicted("is at line 7"));
  CHECK_THAT(Cite(7, "table[len] = 2;"), contradicted("no such text"));
  CHECK_THAT(Cite(7, "return 0; ... table[len]"), contradicted("no such text"));
  CHECK_THAT(Cite(7, "", "demo_free"), contradicted("it is in demo_copy"));
  CHECK_THAT(Cite(700, ""), contradicted("has 27 lines"));
  CHECK_THAT(Cite(-1, ""), contradicted("has 27 lines"));
  CHECK_THAT(Cite(1, "", "", "net/none.c"), contradicted("no source file"));
  CHECK_THAT(Cite(1, "", "", "AGENTS.md"), contradicted("no source file"));
}

TEST_CASE("call steps are looked up") {
  Checker Check;
  auto Step = [&](const char *From, const char *To, const char *File = "") {
    return Check.doubts(std::vector<ClaimedStep>{{From}, {To, File}});
  };
  CHECK(Step("__x64_sys_demo", "demo_dispatch") == "");
  CHECK(Step("demo_dispatch", "demo_copy") == "");
  CHECK(Step("demo_copy", "demo_free") == "");
  CHECK_THAT(Step("demo_copy", "demo_log"), leftOpen("macro"));
  CHECK_THAT(Step("demo_copy", "demo_note"), leftOpen("no definition"));

  CHECK_THAT(Step("demo_copy", "demo_wipe"), contradicted("no such call"));
  CHECK_THAT(Step("demo_copy", "demo_dispatch"), contradicted("no such call"));
  CHECK_THAT(Step("sys_demo", "demo_copy"),
             contradicted("through demo_dispatch"));
  CHECK_THAT(Step("demo_copy", "demo_invented"),
             contradicted("no such function"));
  CHECK_THAT(Step("demo_dispatch", "demo_copy", "fs/other.c"),
             contradicted("defined in net/demo.c"));
  CHECK_THAT(Step("it is reached from the syscall", "demo_copy"),
             leftOpen("not a function's name"));
}

TEST_CASE("a finding is supported only by evidence about its own unit") {
  Checker Check;
  auto SupportOf = [&](const auto &Change,
                       const char *Unit = "net/demo.c::demo_copy") {
    Answer Said = trueAnswer();
    Change(Said);
    return nameOf(checkEvidence(Said, Unit, Check.Built->tree(), &*Check.Built)
                      .support());
  };
  auto Citing = [](const Citation &Cited) {
    return [=](Answer &Said) { Said.Citations = {Cited}; };
  };
  auto Entering = [](const char *Entry, const std::vector<ClaimedStep> &Path) {
    return [=](Answer &Said) {
      Said.EntryPoint = Entry;
      Said.CallPath = Path;
    };
  };
  auto AsItIs = [](Answer &) {};
  CHECK(SupportOf(AsItIs) == "supported");
  CHECK(SupportOf(AsItIs, "net/demo.c") == "supported");
  CHECK(SupportOf(AsItIs, "net/demo.c::demo_wipe") == "unverified");
  CHECK(SupportOf(AsItIs, "net/demo.c::demo_dispatch") == "unverified");
  CHECK(SupportOf(AsItIs, "fs/other.c::demo_copy") == "unverified");

  CHECK(SupportOf(Citing({"net/demo.c", 7})) == "unverified");
  CHECK(SupportOf(Citing({"net/demo.c", 12, "", "}"})) == "unverified");
  CHECK(SupportOf(Citing({"net/demo.c", 3, "", "int table[4];"})) ==
        "unverified");
  CHECK(SupportOf(Citing({"net/demo.c", 8, "", "table[len] = 1;"})) ==
        "unsupported");

  CHECK(SupportOf(Entering("demo()", {})) == "supported");
  CHECK(SupportOf(Entering("a request", {{"demo_dispatch"}, {"demo_copy"}})) ==
        "supported");
  CHECK(SupportOf(Entering("a request", {})) == "unverified");
  CHECK(SupportOf(Entering("demo_copy", {{"demo_copy"}})) == "unverified");
  CHECK(SupportOf(Entering("a request", {{"demo_copy"}, {"demo_free"}})) ==
        "unverified");
  CHECK(SupportOf(Entering("demo()", {{"sys_demo"}, {"demo_dispatch"}})) ==
        "unverified");
}

TEST_CASE("a claim that something is not in the kernel is looked up") {
  Checker Check;
  auto Saying = [&](const char *Text) {
    Answer Said = trueAnswer();
    Said.WhyChecksFail = Text;
    return Check.doubts(Said);
  };
  for (const char *False :
       {"demo_free() does not exist in this tree, so nothing frees it",
        "`demo_free` is not defined anywhere",
        "There is no function demo_free.", "the demo_log macro is undefined",
        "struct demo_ops is never declared.",
        "demo_wipe is missing from the kernel"})
    CHECK_THAT(Saying(False), contradicted("it is defined at"));
  CHECK_THAT(Saying("net/unbuilt.h doesn't exist."),
             contradicted("has that file"));
  CHECK_THAT(Saying("demo_wipe() has no callers"), contradicted("calls it at"));
  for (const char *Fair :
       {"demo_check() does not exist", "a call to demo_free() does not exist",
        "demo_free() does not exist on this path",
        "demo_free() is never called",
        "it fails if struct demo_ops does not exist",
        "the table does not exist"})
    CHECK(Saying(Fair) == "");
}

TEST_CASE("entry, actor and privilege are compared with reach") {
  Checker Check;
  Answer Said = trueAnswer();
  CHECK(Check.doubts(Said) == "");
  SECTION("another entry") {
    Said.EntryPoint = "admin()";
    CHECK_THAT(Check.doubts(Said), contradicted("no path from admin"));
  }
  SECTION("one entry of two") {
    Said.EntryPoint = "admin(), and then demo()";
    CHECK(Check.doubts(Said) == "");
  }
  SECTION("an entry that cannot be looked up") {
    Said.EntryPoint = "a crafted request";
    CHECK_THAT(Check.doubts(Said), leftOpen("knows demo_copy by demo"));
  }
  SECTION("another actor") {
    Said.Actor = "network";
    CHECK_THAT(Check.doubts(Said), contradicted("reached by: local"));
  }
  SECTION("too high a privilege") {
    Said.Privilege = "root";
    CHECK_THAT(Check.doubts(Said), contradicted("user is enough"));
  }
  SECTION("a higher privilege, for a check that the index may have missed") {
    Said.Privilege = "root";
    Said.Citations.push_back({"net/demo.c", 23, "", "capable(CAP_SYS_ADMIN)"});
    CHECK_THAT(Check.doubts(Said), leftOpen("user is enough"));
  }
  SECTION("a higher privilege, for a state that other code sets up") {
    Said.Privilege = "root";
    Said.Citations.push_back({"net/demo.c", 25});
    CHECK_THAT(Check.doubts(Said), leftOpen("user is enough"));
  }
  SECTION("too low a privilege") {
    Answer Wipe{.Target = "demo_wipe", .Privilege = "root"};
    CHECK(Check.doubts(Wipe) == "");
    Wipe.Privilege = "userns";
    CHECK_THAT(Check.doubts(Wipe), contradicted("demo_wipe needs root"));
  }
  SECTION("a line behind the function's own check") {
    Answer Admin{.Target = "sys_admin",
                 .Citations = {{"net/demo.c", 25}},
                 .Privilege = "root"};
    CHECK(Check.doubts(Admin) == "");
    Admin.Privilege = "user";
    CHECK_THAT(Check.doubts(Admin), contradicted("needs root"));
  }
}

TEST_CASE("entry and privilege must fit the answer's own path") {
  Checker Check({{"include/demo.h", sampleFiles().at("include/demo.h")},
                 {"main.c", R"(#include <demo.h>
int target(void) { return 0; }
int try_to_free_pages(void) { return target(); }
SYSCALL_DEFINE1(allocate, n) { return try_to_free_pages(); }
SYSCALL_DEFINE1(meant, n) { return target(); }
SYSCALL_DEFINE1(guarded, n)
{
	if (!capable(CAP_SYS_ADMIN))
		return -1;
	return target();
}
)"}});
  auto Claiming = [&](const char *Entry, const char *Privilege,
                      std::vector<ClaimedStep> Path) {
    Path.push_back({"target"});
    return Check.doubts(Answer{.Target = "target",
                               .CallPath = Path,
                               .EntryPoint = Entry,
                               .Privilege = Privilege});
  };
  CHECK(Claiming("meant", "user", {{"sys_meant"}}) == "");
  CHECK_THAT(
      Claiming("allocate", "user", {{"sys_allocate"}, {"try_to_free_pages"}}),
      leftOpen("only by a detour"));
  CHECK_THAT(Claiming("allocate", "user", {{"sys_meant"}}),
             contradicted("does not come from allocate"));
  CHECK_THAT(
      Claiming("sys_meant, in a race with allocate", "user", {{"sys_meant"}}),
      !contradicted("allocate"));
  CHECK_THAT(
      Claiming("whoever may allocate some memory", "user", {{"sys_meant"}}),
      leftOpen("knows target by"));

  CHECK(Claiming("", "root", {{"sys_guarded"}}) == "");
  CHECK_THAT(Claiming("", "user", {{"sys_guarded"}}),
             contradicted("through sys_guarded needs root"));
  CHECK_THAT(Claiming("guarded", "user", {}),
             contradicted("from guarded needs root"));
}

TEST_CASE("a strong verdict needs its five fields, and a weak one does not") {
  ScratchDirectory Empty;
  Answer Said = trueAnswer();
  Said.Impact = "N/A";
  Said.Citations.clear();
  auto Checked = [&] {
    return checkEvidence(Said, Said.Target, VisibleTree(Empty.path()), nullptr);
  };
  CHECK(Checked().summary() == "3 unchecked, 2 missing");
  CHECK_FALSE(Checked().holds());
  Said.Judged = Verdict::LatentBug;
  CHECK(Checked().holds());
}
