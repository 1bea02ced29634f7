// Both fetch commands, against services that change, fail and refuse.
#include "MockServer.h"
#include "Testing.h"
#include "kreach/History/History.h"
#include "kreach/Support/Json.h"
#include <atomic>
#include <fmt/core.h>

namespace kreach::test {
namespace {

/// A dashboard with the bugs a1 to a5, and a public-inbox without mail.
struct Services {
  /// The first bugs answer 500.
  std::atomic<int> Failing = 0, LoreStatus = 404;
  std::atomic<bool> IsMerged = false, IsDown = false, IsLore = true;
  std::atomic<int> RefusedFrom = 9;
  ScratchDirectory Scratch;
  fs::path Cache = Scratch / "c.json", Past = Scratch / "h.db";
  MockServer Server{[this](const MockRequest &Sent) { return answer(Sent); }};

  MockReply answer(const MockRequest &Sent) {
    const std::string &Target = Sent.Target;
    if (Target.starts_with("/all"))
      return {LoreStatus, IsLore ? "No results found\n" : "Not Found"};
    if (Target.starts_with("/upstream/s/"))
      return {Target.ends_with("/quiet") ? 200 : 400};
    if (Target.find("label=") != Target.npos)
      return {200, R"({"Bugs": null})"};
    Json Fixes = Json::array({{{"title", "foo: fix it"}}});
    if (IsMerged)
      Fixes[0]["hash"] = "abcdef012345";
    if (Target.starts_with("/upstream")) {
      Json Bugs;
      for (int Number : {1, 2, 3, 4, 5})
        Bugs.push_back({{"link", fmt::format("/bug?extid=a{}", Number)},
                        {"fix-commits", Fixes}});
      return {IsDown ? 500 : 200, dumpJson({{"Bugs", Bugs}})};
    }
    int Number = Target.at(Target.find("=a") + 2) - '0';
    IsDown = Number >= RefusedFrom;
    return {Number <= Failing || IsDown ? 500 : 200,
            dumpJson({{"title", "WARNING in f"},
                      {"id", fmt::format("b{}", Number)},
                      {"status", IsMerged ? "fixed on 2024/03/09 10:00"
                                          : "upstream: reported on 2024/03/01"},
                      {"fix-commits", Fixes}})};
  }

  ProcessResult toCache(const char *Limit, const char *List = "/upstream") {
    return runKreach({"syzbot-fetch", Server.url(List), "--out", Cache,
                      "--delay=0", "--limit", Limit});
  }
  ProcessResult toHistory(const char *Limit) {
    return runKreach({"history", "fetch", Server.url("/upstream"), "--lore",
                      Server.url("/all"), "--history", Past, "--delay=0",
                      "--limit", Limit});
  }
  size_t searches() const {
    return std::ranges::count(Server.requests(), "POST", &MockRequest::Method);
  }
};

TEST_CASE("a pending fix is completed by a later fetch") {
  Services Remote;
  Remote.toCache("0");
  Remote.toHistory("0");
  CHECK(History(Remote.Past).find("a5").value().Fix.value().Hash.empty());

  Remote.IsMerged = true;
  CHECK_THAT(Remote.toCache("1").Out, has("fetched=5"));
  Remote.toHistory("1");
  CHECK(SyzbotCache::load(Remote.Cache).Bugs.at(4).Fixes.at(0).Hash ==
        "abcdef012345");
  CHECK(History(Remote.Past).find("a5").value().Fix.value().Date ==
        "2024-03-09");
  CHECK(Remote.searches() == 10);

  size_t Before = Remote.Server.requests().size();
  Remote.toCache("0");
  Remote.toHistory("0");
  CHECK(Remote.Server.requests().size() == Before + 2);
}

TEST_CASE("bugs that answer 500 stop no others") {
  Services Remote;
  Remote.IsMerged = true;
  Remote.Failing = 4;
  ProcessResult Cached = Remote.toCache("0");
  CHECK(Cached.succeeded());
  CHECK_THAT(Cached.Out, has("bug_count=1") && has("skipped=4"));
  CHECK_THAT(Remote.toHistory("4").Out, has("added 0 bugs"));
  CHECK_THAT(Remote.toHistory("1").Out, has("added 1 bug"));
  Remote.Failing = 0;
  CHECK_THAT(Remote.toCache("0").Out, has("bug_count=5"));
  CHECK_THAT(Remote.toHistory("0").Out, has("added 4 bugs"));
}

TEST_CASE("a dashboard that goes down ends the fetch, which keeps its bugs") {
  Services Remote;
  Remote.RefusedFrom = 2;
  CHECK(Remote.toCache("0").Code == 1);
  CHECK(SyzbotCache::load(Remote.Cache).Bugs.size() == 1);
}

TEST_CASE("a misspelt subsystem is an error, and one without bugs is none") {
  Services Remote;
  ProcessResult Misspelt =
      Remote.toCache("0", GENERATE("/upstream/s/nett",
                                   "/upstream/fixed?label=subsystems:nett"));
  CHECK(Misspelt.Code == 2);
  CHECK_THAT(Misspelt.Err, has("no subsystem 'nett'"));
  CHECK(Remote.toCache("0", "/upstream/s/quiet").succeeded());
}

TEST_CASE("only lore's empty answer is recorded as no mail") {
  Services Remote;
  Remote.IsMerged = true;
  SECTION("another 404") { Remote.IsLore = false; }
  SECTION("a failing search") { Remote.LoreStatus = 500; }
  CHECK(Remote.toHistory("0").Code == 1);
  Remote.IsLore = true;
  Remote.LoreStatus = 404;
  size_t Before = Remote.searches();
  CHECK(Remote.toHistory("0").succeeded());
  Remote.toHistory("0");
  CHECK(Remote.searches() == Before + 5);
}

TEST_CASE("a second writer of a cache is refused, and a history's is merged") {
  ScratchDirectory Scratch;
  writeFile(Scratch / "b.json", R"({"id": "bb", "title": "WARNING in g"})");
  std::vector<std::string> Rival;
  std::atomic<int> RivalCode = -1;
  MockServer Server([&](const MockRequest &) -> MockReply {
    RivalCode = runKreach(Rival).Code;
    return {200, R"({"id": "aa", "title": "WARNING in f"})"};
  });
  std::string Bug = Server.url("/bug?id=aa");

  fs::create_symlink("c.json", Scratch / "link");
  writeFile(Scratch / "c.json", "");
  Rival = {"syzbot-fetch", Scratch / "b.json", "--out", Scratch / "link"};
  CHECK(runKreach({"syzbot-fetch", Bug, "--out", Scratch / "c.json"})
            .succeeded());
  CHECK(RivalCode == 1);
  CHECK_THAT(runKreach(Rival).Out, has("bug_count=2"));

  Rival = {"history", "import", Scratch / "b.json", "--history",
           Scratch / "h.db"};
  CHECK_THAT(runKreach({"history", "fetch", Bug, "--no-mail", "--history",
                        Scratch / "h.db"})
                 .Out,
             has("holds 2 lifecycles"));
}

} // namespace
} // namespace kreach::test
