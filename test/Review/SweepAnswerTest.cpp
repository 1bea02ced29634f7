#include "Stages.h"
#include <fmt/core.h>
#include <random>

using namespace kreach;
using namespace kreach::test;

namespace {

const std::vector<CodeVersion> &shownFunctions() {
  static const std::vector<CodeVersion> Shown{
      {"net/a.c", "parse", 10, 40},
      {"net/a.c", "__do_sys_demo", 50, 60},
      {"net/b.c", "parse", 5, 20}};
  return Shown;
}

std::string placeOf(const Suspect &Named) {
  PlacedSuspect One =
      placeSuspects({1, {Named}}, shownFunctions()).Placed.at(0);
  return fmt::format("{} {} {}", One.Code.File, One.Code.Function, One.Line);
}

} // namespace

TEST_CASE("a sweep's answer is its last finished list") {
  std::string Empty = R"({"sweep": 1, "suspects": []})", Two = TwoSuspects;
  CHECK(parseSweepAnswer(Empty).Suspects.empty());
  for (const std::string &Text :
       {"Here:\r\n```json\r\n" + Two + "\r\n```\r\n", "\xEF\xBB\xBF" + Two,
        "<think>" + Empty + "</think>" + Two, sweepSchema() + '\n' + Two,
        Empty + "\nWait, there is more.\n" + Two})
    CHECK(parseSweepAnswer(Text).Suspects.size() == 2);

  CHECK_THROWS_WITH(parseSweepAnswer("<think>" + Two), has("still thinking"));
  CHECK_THROWS_WITH(parseSweepAnswer(Empty + " Wait, that is wrong."),
                    has("takes back"));
  CHECK_THROWS_WITH(parseSweepAnswer("All is well."), has("no JSON object"));
  CHECK_THROWS_WITH(parseSweepAnswer(R"({"suspects": ["parse"]})"),
                    has("\"reason\""));
  Json Flood{
      {"suspects", Json(MaxSuspects + 1, parseJson(Two, "")["suspects"][0])}};
  CHECK_THROWS_WITH(parseSweepAnswer(dumpJson(Flood)), has("100 suspects"));
}

TEST_CASE("no part of a sweep's answer passes for the whole") {
  std::mt19937 Random(18);
  for (int Round = 0; Round < 100; ++Round) {
    Json List = Json::array();
    while (Random() % 4) {
      std::string Reason = "r";
      while (Random() % 12)
        Reason += "{}[]\"\\`,:x"[Random() % 10];
      List.push_back({{"function", "parse"},
                      {"line", Random() % 99 + 1},
                      {"reason", Reason}});
    }
    std::string Text = dumpJson({{"sweep", Round + 1}, {"suspects", List}});
    SweepAnswer Said = parseSweepAnswer(Text);
    REQUIRE(Said.Number == unsigned(Round + 1));
    REQUIRE(Said.Suspects.size() == List.size());
    for (size_t I = 0; I < List.size(); ++I) {
      CHECK(List[I]["reason"] == Said.Suspects[I].Reason);
      CHECK(List[I]["line"] == Said.Suspects[I].Line);
    }
    CHECK_THROWS(parseSweepAnswer(Text.substr(0, Random() % Text.size())));
  }
}

TEST_CASE("a suspect is placed by its name, and else by its line") {
  CHECK(placeOf({"b.c", "parse", 12, "r"}) == "net/b.c parse 12");
  CHECK(placeOf({"", "parse", 30, "r"}) == "net/a.c parse 30");
  CHECK(placeOf({"net/a.c", "parse", 99, "r"}) == "net/a.c parse 10");
  CHECK(placeOf({"", "sys_demo", 55, "r"}) == "net/a.c __do_sys_demo 55");
  CHECK(placeOf({"/src/net/a.c", "kfree", 12, "r"}) == "net/a.c parse 12");
  CHECK_THROWS_WITH(placeOf({"fs/a.c", "other", 12, "r"}), has("none of its"));

  PlacedSuspects Found = placeSuspects({1,
                                        {{"net/a.c", "parse", 12, "one"},
                                         {"net/a.c", "parse", 12, "two"},
                                         {"fs/c.c", "other", 1, "three"}}},
                                       shownFunctions());
  REQUIRE(Found.Placed.size() == 1);
  CHECK(Found.Placed[0].Reason == "one\ntwo");
  CHECK(Found.Unplaced == std::vector<std::string>{"other at fs/c.c:1: three"});
}
