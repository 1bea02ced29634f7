#include "kreach/Review/Findings.h"
#include "Stages.h"
#include "kreach/Support/Lists.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("findings of one root cause are merged, and no others") {
  SweptReview Sample;
  Sample.answer("sweep-1", TwoSuspects);
  Answer First = trueAnswer(), Second = dismissal();
  First.RootCause = "net/demo.c:7";
  Second.Judged = Verdict::PlausibleSecurityBug;
  bool IsOneBug = GENERATE(true, false);
  Second.RootCause = IsOneBug ? "`./net/demo.c:7`" : "net/demo.c:16";
  Sample.answer("unit-2", Second);
  Sample.answer("unit-1", First);
  Json Found = Sample.status()["findings"];
  REQUIRE(Found.size() == 2);
  // The supported one leads, though it came later.
  CHECK(Found[0]["merged_into"] == (IsOneBug ? Json(2) : Json()));
  CHECK(Found[1]["merged"].size() == size_t(IsOneBug));
  CHECK(parseJson(Sample.sarif(), "")["runs"][0]["results"].size() ==
        (IsOneBug ? 1 : 2));

  // One that stands is not hidden under one that has fallen.
  Sample.answer("refute-2", dismissal());
  CHECK(Sample.status()["findings"][0]["merged_into"].is_null());
  CHECK(Sample.run({"mark", "1", "false"}).Out ==
        (IsOneBug ? "mark=false\nfinding=1\nfinding=2\n"
                  : "mark=false\nfinding=1\n"));
}

TEST_CASE("without a root cause, only the same citations merge") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  Said.Target.clear();
  Sample.ingest(1, Said);
  Sample.ingest(2, Said);
  Said.Citations.push_back(dismissal().Citations[0]);
  Sample.ingest(3, Said);
  CHECK(mapped(findingsOf(Sample.state()), &ReviewFinding::MergedInto) ==
        std::vector<unsigned>{0, 1, 0});
}

TEST_CASE("a person records a finding on any function, and marks it") {
  SweptReview Sample;
  auto Record = [&](const std::string &Function,
                    const std::string &Judged = "cve_candidate") {
    return Sample.run({"record", "--function", Function, "--verdict", Judged,
                       "--notes", "I read it."});
  };
  CHECK_THAT(Record("net/demo.c:7").Out,
             has("recorded_rank=1") && has("finding_id=1"));
  CHECK_THAT(Record("net/demo.c:7").Out, has("finding_id=1"));
  CHECK_THAT(Record("net/demo.c:10").Out, has("recorded_rank=2"));
  CHECK_THAT(Record("net/demo.c::demo_wipe").Out, has("recorded_rank=3"));
  CHECK(Record("demo_wpie").Code == 2);
  CHECK_THAT(
      Sample.run({"record", "--target", "demo_copy", "--verdict", "latent_bug"})
          .Err,
      has("several units"));
  CHECK(Sample.status()["findings"][0]["root_cause"]["line"] == 7);

  CHECK_THAT(Sample.run({"mark", "4", "false"}).Err, has("no finding 4"));
  CHECK(Sample.run({"mark", "1", "maybe"}).Code == 2);
  Sample.run({"mark", "1", "reported", "--notes", "Sent on Monday."});
  Sample.run({"mark", "2", "false", "--notes", "It is not freed."});
  CHECK_THAT(Sample.sarif(), has("has marked it reported") &&
                                 has("Marked false: It is not freed."));
  CHECK_THAT(Sample.run({"batch", "--stage", "refute"}).Out,
             has("id=refute-3") && has("prompts=1"));

  // A later verdict does not take away what a person has reported.
  Record("net/demo.c:7", "not_cve_candidate");
  CHECK_THAT(
      Sample.run({"status"}).Out,
      has("standing id=1 rank=1 stands=1 refutation=none mark=reported"));
  Sample.run({"mark", "1", "none"});
  CHECK_THAT(Sample.run({"status"}).Out,
             !has("standing id=1") && has("standing id=2 rank=2 stands=0"));
}
