#include "Schemas.h"
#include "SmallKernel.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

static fs::path firstProfile() {
  return projectRoot() / "test/Rank/Inputs/profile-1.json";
}

TEST_CASE("each answer follows its schema") {
  ScratchDirectory Out;
  const TinyKernel &Kernel = smallKernel();
  CHECK(violationOf("uses", Kernel.ask({"uses", "ring.slots"})) == "");
  CHECK(violationOf("siblings", Kernel.ask({"siblings", "ring_resize"})) == "");
  CHECK(violationOf("prompt", Kernel.ask({"prompt", "ring_copy"})) == "");
  CHECK(violationOf("scan", Kernel.ask({"scan", "--out", Out.path()})) == "");
  CHECK(violationOf("scan", Kernel.ask({"uses", "ring.slots"})) != "");
  for (auto [What, Schema] :
       {std::pair{"signals", "signal"}, {"ranking", "ranking"}}) {
    std::string Lines = Kernel.run({"export", What}).Out;
    REQUIRE(!Lines.empty());
    for (std::string_view Line : splitLines(Lines))
      CHECK(violationOf(Schema, parseJson(Line, What)) == "");
  }
}

TEST_CASE("a profile of the first format opens, however it was saved") {
  Json Clean = scoresOf({"--config", firstProfile()});
  CHECK(Clean.begin().key() == "ring_copy");
  CHECK(Clean["ring_destroy"] > 400);

  std::string Windows = "\xEF\xBB\xBF", Wide = "\xFF\xFE";
  for (char One : readFile(firstProfile(), MiB)) {
    Windows += One == '\n' ? "\r\n" : std::string(1, One);
    (Wide += One) += '\0';
  }
  std::string Latin = readFile(firstProfile(), MiB);
  Latin.replace(Latin.find("room"), 4, "r\xF6\xF6m");
  for (const std::string &Text : {Windows, Wide, Latin})
    CHECK(scoresOf({"--config", saved("my profile.json", Text)}) == Clean);
}

TEST_CASE("a user's weight that matches nothing is named") {
  std::string File = saved("idle.json", R"({"schema": "kreach.profile/1",
    "extends": "default", "weights": {"path": {"net/ring": 1, "net/rnig": 1},
    "word": {"copy": 1}, "entry": {"sycall": 1}}})");
  ProcessResult Run =
      smallKernel().run({"export", "ranking", "--config", File});
  CHECK(Run.succeeded());
  CHECK_THAT(Run.Err,
             has("2 weights") && has(R"(path "net/rnig", entry "sycall")"));
  CHECK_THAT(
      smallKernel().run({"export", "ranking", "--config", firstProfile()}).Err,
      !has("weight"));
}

TEST_CASE("a profile past a limit, or no profile at all, is refused") {
  std::string Many = R"({"patterns": [)";
  for (int Number = 0; Number < 1000; ++Number)
    Many += R"({"pattern": "a", "weight": 1},)";
  std::vector<std::pair<std::string, std::string>> Cases = {
      {"", "empty"},
      {R"({"patterns": [)", "odd.json"},
      {"[1]", "it needs \"schema\""},
      {R"({"schema": "kreach.profile/2"})", "kreach.profile/1"},
      {std::string(5000, '['), "deep"},
      {std::string(5 * MiB, ' ') + "{}", "odd.json"},
      {Many + R"({"pattern": "a", "weight": 1}]})", "at most 1000"},
      {R"({"patterns": [{"name": "slow", "weight": 1, "pattern": "(?=.)(.*)*(.*)*(.*)*\\1[#@]"}]})",
       "backtracks too much"}};
  for (const auto &[Text, Cause] : Cases) {
    ProcessResult Result = smallKernel().run(
        {"export", "ranking", "--config", saved("odd.json", Text)});
    CHECK(Result.Code == 2);
    CHECK_THAT(Result.Err, has(Cause));
  }
}
