#include "Schemas.h"
#include "Stages.h"

using namespace kreach;
using namespace kreach::test;

namespace {

bool isRanked(const SampleReview &Sample, const std::string &Function) {
  return std::ranges::count(Session(Sample.Directory).manifest().Candidates,
                            Function, &Candidate::Function);
}

} // namespace

TEST_CASE(
    "a cleared unit does not come again, unless what cleared it changed") {
  SweptReview Sample;
  Sample.rescan({});
  REQUIRE(isRanked(Sample, "demo_copy"));
  Sample.run({"ingest", "--target", "demo_copy"},
             dumpJson(toJson(dismissal())));
  std::string Change = GENERATE("moved", "function", "cited line");
  CAPTURE(Change);
  if (Change == "moved")
    Sample.edit("struct demo_ops {", "\nstruct demo_ops {");
  else if (Change == "function")
    Sample.edit("len] = 1", "len] = 2");
  else
    Sample.edit("copy(len);", "copy(len + 1);");
  bool IsKept = Change == "moved";
  CHECK_THAT(
      Sample.rescan({"--carry-over", Sample.Directory}).Err,
      has(IsKept ? "carried over 1 unit" : "1 unit with a verdict must"));
  CHECK(isRanked(Sample, "demo_copy") == !IsKept);
  CHECK(Sample.state().History.size() == size_t(IsKept));
}

TEST_CASE("a unit that a new attacker reaches is read again") {
  SweptReview Sample;
  Sample.run(
      {"record", "--function", "demo_wipe", "--verdict", "not_cve_candidate"});
  bool IsOpened = GENERATE(false, true);
  if (IsOpened)
    Sample.edit("!capable(CAP_SYS_ADMIN)", "unused");
  Sample.rescan({"--carry-over", Sample.Directory});
  CHECK(Sample.state().History.empty() == IsOpened);
}

TEST_CASE(
    "a rescan keeps findings and suspects, and sweeps only what changed") {
  SweptReview Sample;
  Sample.answer("sweep-1", TwoSuspects);
  Sample.answer("unit-1", trueAnswer());
  Sample.answer("refute-1", trueAnswer());
  Sample.run({"mark", "1", "confirmed"});
  fs::path First = Sample.Directory;
  CHECK_THAT(Sample.Kernel
                 .run({"scan", "--sweep", "--carry-over", First, "--out",
                       Sample.Scratch / "none"})
                 .Err,
             has("none has changed"));

  Sample.edit("table[0] = 0", "table[1] = 0");
  for (int Again = 0; Again < 2; ++Again) {
    fs::path Earlier = Sample.Directory;
    Sample.rescan({"--sweep", "--carry-over", Earlier});
    fs::remove_all(Earlier);
    CHECK_THAT(Sample.run({"next", "--stage", "sweep"}).Out,
               has("// demo_wipe") && !has("// demo_copy"));
    CHECK_THAT(Sample.run({"next"}).Out, has("It hands len on."));
    Json Status = validated("status", Sample.run({"status", "--json"}).Out);
    CHECK(Status["findings"][0]["mark"]["mark"] == "confirmed");
    CHECK(Status["findings"][0]["refutation"]["outcome"] == "upheld");
    CHECK(Status["history"][0]["carried_from"] == First.filename().string());
    CHECK(Status["history"][0]["tree"] == "same");
    CHECK_THAT(
        Sample.text(Status["history"][0]["answer_file"].get<std::string>()),
        has("len < 4"));
    CHECK_THAT(Sample.text("autopilot/AUTOPILOT_FINDINGS.txt"),
               has("marked confirmed"));
  }
}
