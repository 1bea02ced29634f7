#include "SmallKernel.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

static std::string record(const std::string &Title, const std::string &File,
                          const std::string &State = "PUBLISHED") {
  Json Product{{"programFiles", Json::array({File})}};
  return dumpJson(
      {{"cveMetadata", {{"state", State}}},
       {"containers",
        {{"cna", {{"title", Title}, {"affected", Json::array({Product})}}}}}});
}

TEST_CASE("past CVEs raise the function that they name, and its file") {
  ScratchDirectory Records, Out;
  std::string Ring = "net/ring/ring.c";
  writeFile(Records / "cve/published/2024/CVE-2024-1000.json",
            "\xEF\xBB\xBF" + record("ring: fix ring_destroy()", Ring) + "\r\n");
  writeFile(Records / "cve/published/2024/CVE-2024-1001.json",
            record("not in this file: copy_once()", Ring));
  writeFile(Records / "cve/published/2024/CVE-2024-1002.json",
            record("ring_drop_slots", Ring, "REJECTED"));
  writeFile(Records / "cve/rejected/2024/CVE-2024-1003.json",
            record("ring_drop_slots", Ring));
  auto Scores = [&](const std::string &Weight) {
    return scoresOf(
        {"--cves", Records.path(), "--config",
         saved("cves.json",
               R"({"schema": "kreach.profile/1", "weights": {"cves": {")" +
                   Weight + R"(": 10}}})")});
  };
  Json ByName = Scores("function"), ByFile = Scores("file");
  CHECK(ByName["ring_destroy"] == 10);
  CHECK(ByName["ring_drop_slots"] == 0);
  CHECK(ByName["copy_once"] == 0);
  CHECK(ByFile["ring_drop_slots"] > 0);
  CHECK(ByFile["copy_once"] < 0);

  writeFile(Records / "CVE-2024-1004.json", "{");
  ProcessResult Run =
      smallKernel().run({"prompt", "ring_destroy", "--cves", Records.path()});
  CHECK_THAT(Run.Out, has("a past CVE names this function"));
  CHECK_THAT(Run.Err, has("skipped 1 CVE record") && has("CVE-2024-1004"));

  Run = smallKernel().run({"scan", "--cves", Out.path(), "--out", Out.path()});
  CHECK(Run.Code == 2);
  CHECK_THAT(Run.Err, has("holds no published kernel CVE"));
}

TEST_CASE("a unit's reasons are in words") {
  ScratchDirectory Out;
  CHECK_THAT(smallKernel().run({"scan", "--out", Out.path()}).Out,
             has("points: at line 18, an untrusted value is a length"));
}
