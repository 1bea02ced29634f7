#include "Sites.h"
#include "FooKernel.h"
#include "SiteCode.h"

namespace kreach::test {
namespace {

/// It is not built, so all that is known of it is its text.
const char *const BarText = R"(int bar_read(struct bar *b)
{
	return b->table[b->cursor];
}
int bar_seek(struct bar *b, int at)
{
	if (at >= BAR_MAX)
		return -1;
	b->cursor = at;
	return 0;
}
int bar_tell(struct bar *b)
{
	return b->cursor;
}
int bar_name(struct other *o)
{
	return o->name;
}
void bar_drop(struct bar *b) { }
void bar_work(struct bar *b) { }
void bar_entry(struct bar *b) { }
)";

const Index &barIndex() {
  static const TinyKernel Kernel("int far_away(void) { return 0; }\n");
  static const Index Opened = [] {
    Kernel.write("net/bar/bar.c", BarText);
    Kernel.index();
    return Index(IndexLayout::of(Kernel.root(), ""));
  }();
  return Opened;
}

Stack barStack(StackRole Role, const std::vector<std::string> &Functions) {
  Stack Made{Role};
  for (const std::string &Function : Functions)
    Made.Frames.push_back({Function, "net/bar/bar.c"});
  return Made;
}

CrashReport barReport(std::vector<Stack> Stacks) {
  return {.Type = "out-of-bounds",
          .GuiltyFile = "net/bar/bar.c",
          .Stacks = std::move(Stacks)};
}

Lifecycle pastBug(const CrashReport &Report, const std::string &Day,
                  const std::vector<Frame> &Fixed = {}) {
  Lifecycle Life{bugOfReport(Report), Day};
  if (!Fixed.empty()) {
    MergedFix &Fix = Life.Fix.emplace();
    Fix.Date = Day;
    Fix.Shape = {{Fixed[0].File}, Fixed};
  }
  return Life;
}

std::map<std::string, SiteCandidate>
sitesByName(const CrashReport &Report, std::vector<Lifecycle> Past = {},
            std::string_view Before = "") {
  TreeFunctions Tree(barIndex());
  std::map<std::string, SiteCandidate> Sites;
  for (const SiteCandidate &Site :
       siteCandidates(Tree, BugMemory(std::move(Past)), Report, Before))
    Sites[Site.Place.Function] = Site;
  return Sites;
}

const CrashReport ReadCrash =
    barReport({barStack(StackRole::Crash, {"bar_read", "bar_entry"})});

TEST_CASE("a function that shares rare terms with a frame is a site") {
  auto Sites = sitesByName(ReadCrash);
  CHECK(Sites["bar_seek"].Reasons ==
        std::vector<std::string>{"mentions ->cursor, as bar_read() does"});
  CHECK(Sites["bar_seek"].Seen.contains("writes-used-field"));
  CHECK(Sites["bar_tell"].Seen.contains("off-stack-like-frames"));
  CHECK_FALSE(Sites["bar_tell"].Seen.contains("writes-used-field"));
  CHECK_FALSE(Sites["bar_name"].Seen.contains("off-stack-like-frames"));
  CHECK(Sites["bar_name"].Reasons.at(0) == "is in the file of bar_entry()");
}

TEST_CASE("the place where two stacks part is marked") {
  auto Sites = sitesByName(barReport(
      {barStack(StackRole::Crash, {"bar_read", "bar_work", "bar_entry"}),
       barStack(StackRole::Free, {"bar_drop", "bar_work", "bar_entry"})}));
  CHECK(Sites["bar_work"].Seen.contains("fork"));
  CHECK_FALSE(Sites["bar_entry"].Seen.contains("fork"));
  CHECK(Sites["bar_drop"].Seen.contains("below-fork"));
  CHECK(Sites["bar_read"].Seen.contains("below-fork"));
}

TEST_CASE("both accesses of a race count as the crash") {
  auto Sites =
      sitesByName(barReport({barStack(StackRole::Crash, {"bar_read"}),
                             barStack(StackRole::Rival, {"bar_seek"}),
                             barStack(StackRole::Free, {"bar_drop"})}));
  CHECK(Sites["bar_seek"].Seen.contains("crash-0"));
  CHECK(Sites["bar_seek"].Reasons.at(0) ==
        "makes the other access of the race");
  CHECK_FALSE(Sites["bar_drop"].Seen.contains("crash-0"));
}

TEST_CASE("a frame that earlier crashes of many folders had is less suspect") {
  std::vector<Lifecycle> Past;
  for (const char *File : {"fs/a/a.c", "fs/b/b.c", "mm/c.c"}) {
    CrashReport Other = barReport({barStack(StackRole::Crash, {"bar_read"})});
    Other.GuiltyFile = File;
    Past.push_back(pastBug(Other, "2020-01-01"));
  }
  auto Nearness = [&](const char *Function, const char *Before) {
    return sitesByName(ReadCrash, Past, Before)[Function].Seen["near-crash"];
  };
  CHECK(Nearness("bar_read", "2020-01-02") <
        Nearness("bar_entry", "2020-01-02"));
  CHECK(Nearness("bar_read", "2020-01-01") >
        Nearness("bar_entry", "2020-01-01"));
}

TEST_CASE("only a bug that is much alike makes its fix a site") {
  const std::vector<Frame> Fixed = {{"far_away", "main.c"}};
  CrashReport Unlike = barReport({barStack(StackRole::Crash, {"bar_name"})});
  Unlike.GuiltyFile = "fs/a/a.c";
  Lifecycle SameType = pastBug(Unlike, "2020-01-01", Fixed);
  REQUIRE(BugMemory({SameType}).recall(bugOfReport(ReadCrash), "").size() == 1);
  CHECK_FALSE(sitesByName(ReadCrash, {SameType}).contains("far_away"));

  // A bug without a date is stored last, and must not pass for today.
  std::vector<Lifecycle> Past = {pastBug(ReadCrash, "2020-01-01", Fixed),
                                 pastBug(Unlike, "2020-01-02"),
                                 pastBug(Unlike, "")};
  auto Freshness = [&](const char *Before) {
    return sitesByName(ReadCrash, Past, Before)
        .at("far_away")
        .Seen["past-fresh-fix"];
  };
  CHECK(Freshness("2020-01-02") > 0.9);
  CHECK(Freshness("2024-01-02") < 0.1);
  CHECK(Freshness("") == Freshness("2020-01-02"));
}

TEST_CASE("a function that is learnt from is read without its fix") {
  MergedFix Fix;
  Fix.Diff = "--- a/net/bar/bar.c\n+++ b/net/bar/bar.c\n@@ -5,3 +5,5 @@\n"
             " int bar_seek(struct bar *b, int at)\n {\n-\tb->position = at;\n"
             "+\tif (at >= BAR_MAX)\n+\t\treturn -1;\n+\tb->cursor = at;\n";
  Fix.Shape = shapeOf(Fix.Diff);
  TreeFunctions Tree(barIndex());
  CodePlace Seek = Tree.find({"bar_seek", "net/bar/bar.c"});
  SiteCode Now = SiteCodeReader(Tree, nullptr).of(Seek),
           Then = SiteCodeReader(Tree, &Fix).of(Seek);
  CHECK(Now.Terms ==
        std::set<std::string>{"->cursor", "BAR_MAX", "struct bar"});
  CHECK(Now.Tests == 1);
  CHECK(Then.Terms == std::set<std::string>{"->position", "struct bar"});
  CHECK(Then.Tests == 0);
}

TEST_CASE("many crashes that one fix closed teach less than as many fixes") {
  Examples Made;
  for (int Number = 0; Number < 16; ++Number)
    for (bool IsOneFix : {true, false}) {
      Made.ask("2020-01-01", IsOneFix ? "one" : std::to_string(Number));
      Made.offer({{IsOneFix ? "repeated" : "varied", 1}}, true);
      Made.offer({}, false);
    }
  ClueWeights Learnt = Made.train({}, 4, "");
  CHECK(Learnt["repeated"] > 0);
  CHECK(Learnt["varied"] > 1.5 * Learnt["repeated"]);
}

TEST_CASE("weights that know only some of the clues still rank the sites") {
  std::string Weights = savedInput(
      "few-clues.json", R"({"schema": "kreach.advice-weights/1", "before": null,
      "sites": {"lifetime/free-0": 6, "rival-0": 1, "off-stack": -2},
      "concerns": {}})");
  CHECK(adviseFoo({"--weights", Weights})["sites"][0]["function"] ==
        "foo_close");
}

} // namespace
} // namespace kreach::test
