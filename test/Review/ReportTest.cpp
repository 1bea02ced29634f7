// tools/integration/report.mjs opens the page in a browser and validates the
// SARIF against its schema.
#include "Sample.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

const char *const Markup = "</script><b>{{data}} [x](y)";

/// Rank 1 has a finding, 2 an unsupported one, 3 is cleared, 4 has an
/// unverified finding, and the rest are open.
struct ReportedReview : SampleReview {
  ReportedReview() {
    Answer Said = trueAnswer();
    Said.Target.clear();
    Said.Summary = Markup;
    run({"ingest", "--rank", "1"}, dumpJson(toJson(Said)));
    Said.RootCause = "net/demo.c:19";
    run({"ingest", "--rank", "4"}, dumpJson(toJson(Said)));
    Said.RootCause.clear();
    Said.Citations[0].Line = 8;
    run({"ingest", "--rank", "2"}, dumpJson(toJson(Said)));
    run({"record", "--rank", "3", "--verdict", "not_cve_candidate"});
  }
};

bool hasEmptyString(const Json &Value) {
  return Value.is_structured()
             ? std::any_of(Value.begin(), Value.end(), hasEmptyString)
             : Value == "";
}

} // namespace

TEST_CASE("the page holds the review as data, and markup cannot leave it") {
  ReportedReview Sample;
  CHECK_THAT(Sample.run({"report"}).Out, has("report.html"));
  std::string Page = Sample.text("report.html");
  CHECK_THAT(Page, has("default-src 'none'") && !has("<b>"));

  Json Data = Sample.page();
  REQUIRE(Data["units"].size() == 6);
  CHECK(Data["units"][2]["verdicts"][0]["support"] == "unverified");
  const Json &First = Data["units"][0];
  CHECK(First["verdicts"][0]["notes"] == Markup);
  CHECK(First["route"]["entry"]["name"] == "demo");
  CHECK(Data["surface"][0]["area"] == "net");
  CHECK(Data["surface"][0]["root"] == 1);
}

TEST_CASE("a finding on a follow-up has its own function, path and source") {
  SampleReview Sample;
  Sample.run({"record", "--rank", "3", "--verdict", "needs_more_context",
              "--next-target", "demo_copy"});
  Sample.run({"next"});
  Sample.run({"record", "--verdict", "cve_candidate"});
  Json Unit = Sample.page()["units"][0];
  REQUIRE(Unit["function"] != "demo_copy");
  CHECK_FALSE(Unit["verdicts"][0].contains("own_code"));
  Json &Own = Unit["verdicts"][1]["own_code"];
  CHECK(Own["function"] == "demo_copy");
  CHECK(Own["route"]["steps"].back()["function"] == "demo_copy");
  CHECK_THAT(Own["source"][0][1].get<std::string>(), has("demo_copy("));

  Json Log = parseJson(
      Sample.run({"report", "--format", "sarif", "--out", "-"}).Out, "the log");
  CHECK(Log["runs"][0]["results"][0]["locations"][0]["physicalLocation"]
           ["region"]["startLine"] == Own["line"]);
  CHECK_THAT(Sample.run({"report", "--finding", "2", "--out", "-"}).Out,
             has("# Possible security bug in `demo_copy`"));
}

TEST_CASE(
    "a draft has a finding's argument, code and path, and no local path") {
  ReportedReview Sample;
  CHECK_THAT(Sample.run({"report", "--finding", "1"}).Out, has("finding-1.md"));
  CHECK_THAT(Sample.text("finding-1.md"),
             has("**Draft.**") && has(trueAnswer().Impact) &&
                 has("`net/demo.c:7`") && has("\n>     7  ") &&
                 has("\n      6  ") && has("\ndemo_dispatch  net/demo.c:") &&
                 has("Nobody has tried to refute") && !has("unsupported") &&
                 !has(Sample.Kernel.root().string()));

  Sample.run({"mark", "3", "false", "--alone"});
  CHECK_THAT(Sample.run({"report", "--finding", "3", "--out", "-"}).Out,
             has("**It is unsupported, because") && has("  contradicted  ") &&
                 has("**This finding is marked false.**"));
}

TEST_CASE("an answer's text cannot leave its block in a draft") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  Said.Summary = "one\n```\n![x](y)\x1b[2J";
  Sample.ingest(1, Said);
  CHECK_THAT(Sample.run({"report", "--finding", "1", "--out", "-"}).Out,
             has("````text\none\n```\n![x](y)") && !has("\x1b"));
}

TEST_CASE("a draft needs the id of a finding") {
  ReportedReview Sample;
  ProcessResult Cleared = Sample.run({"report", "--finding", "4"});
  CHECK(Cleared.Code == 2);
  CHECK_THAT(Cleared.Err, has("no finding 4"));
  CHECK(Sample.run({"report", "--format", "markdown"}).Code == 2);
  CHECK(Sample.run({"report", "--finding", "1", "--format", "sarif"}).Code ==
        2);
}

TEST_CASE("a report replaces no part of its review") {
  SampleReview Sample;
  std::string Before = Sample.text("review_state.json");
  CHECK(Sample.run({"report", "--out", Sample.Directory / "review_state.json"})
            .Code == 2);
  CHECK(Sample.text("review_state.json") == Before);
}

TEST_CASE("SARIF has findings first, with code flows, by GitHub's rules") {
  ReportedReview Sample;
  Sample.run({"report", "--out", Sample.Directory / "a.sarif"});
  Json Log = parseJson(Sample.text("a.sarif"), "the log");
  CHECK_FALSE(hasEmptyString(Log));

  Json &Run = Log["runs"][0];
  std::vector<std::string> Rules;
  std::set<std::string> Fingerprints;
  for (Json &Result : Run["results"]) {
    Rules.push_back(Result["ruleId"]);
    CHECK(Run["tool"]["driver"]["rules"][Result["ruleIndex"].get<size_t>()]
             ["id"] == Result["ruleId"]);
    CHECK(Result["locations"][0]["physicalLocation"]["region"].contains(
        "endColumn"));
    CHECK(Result["partialFingerprints"].size() == 1);
    Fingerprints.insert(
        Result["partialFingerprints"]["kreach/v1"].get<std::string>());
  }
  CHECK(Rules == std::vector<std::string>{"cve_candidate", "unverified_finding",
                                          "unsupported_finding",
                                          "review_target", "review_target"});
  CHECK(Fingerprints.size() == Rules.size());

  Json &Finding = Run["results"][0];
  Json &Place = Finding["locations"][0]["physicalLocation"];
  CHECK(Place["artifactLocation"]["uri"] == "net/demo.c");
  CHECK(Place["region"]["startLine"] == 7);
  CHECK_THAT(Finding["message"]["text"].get<std::string>(),
             has(R"({{{{data}}}} [x] (y))") && has("A person must validate") &&
                 has("[net/demo.c:7](1)"));
  CHECK(Finding["relatedLocations"][0]["id"] == 1);
  CHECK(Run["automationDetails"]["id"] == "kreach/review/default/");
  std::vector<std::string> Steps;
  for (Json &Step : Finding["codeFlows"][0]["threadFlows"][0]["locations"])
    Steps.push_back(Step["location"]["message"]["text"]);
  CHECK_THAT(join(Steps, ", "),
             has("demo_dispatch (direct), demo_copy (indirect)"));
}
