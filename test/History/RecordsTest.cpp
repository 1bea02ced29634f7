#include "Records.h"
#include "Testing.h"
#include "kreach/Support/Error.h"
#include <random>

namespace kreach::test {
namespace {

Json randomValue(std::mt19937 &Random, int Depth) {
  const Json Leaves[] = {nullptr, true, -3, 2.5, "a \"]\n", Json::array()};
  if (!Depth || Random() % 3 == 0)
    return Leaves[Random() % std::size(Leaves)];
  Json Made = Random() % 2 ? Json::array() : Json::object();
  for (unsigned Left = Random() % 4; Left; --Left)
    (Made.is_array() ? Made[Made.size()] : Made[Left == 1 ? "bugs" : "other"]) =
        randomValue(Random, Depth - 1);
  return Made;
}

TEST_CASE("the records and the rest make up the whole value") {
  std::mt19937 Random(5);
  for (int Round = 0; Round < 300; ++Round) {
    Json Whole = randomValue(Random, 4), Records = Json::array();
    Json Rest = parseRecords(dumpJson(Whole), "text", [&](const Json &Each) {
      Records.push_back(Each);
    });
    if (Whole.is_array() || member(Whole, "bugs").is_array())
      std::swap(Whole.is_array() ? Rest : Rest["bugs"], Records);
    CHECK(Records.empty());
    CHECK(dumpJson(Rest) == dumpJson(Whole));
  }
}

TEST_CASE("JSON that would fill the memory is refused by a limit") {
  auto Parse = [](std::string Text, size_t Zeros) {
    for (; Zeros; --Zeros)
      Text += "0,";
    parseRecords(Text, "text", [](const Json &) {});
  };
  CHECK_THROWS_WITH(Parse("[", MaxRecords + 1), has("400000 bugs"));
  CHECK_THROWS_WITH(Parse("[[", 1'000'001), has("1000000 values"));
  CHECK_THROWS_WITH(Parse("[", 3), has("not valid JSON"));
}

} // namespace
} // namespace kreach::test
