#include "Stages.h"
#include "Schemas.h"
#include "StandIn.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// A stand-in for Codex that finds the overflow and gives \p Refutation when
/// it is to break that. It logs each stage with its model.
ProcessResult flyStages(const SampleReview &Sample, const Answer &Refutation,
                        std::vector<std::string> Arguments = {}) {
  for (const auto &[Name, Text] : std::map<std::string, std::string>{
           {"sweep", TwoSuspects},
           {"refute", dumpJson(toJson(Refutation))},
           {"find", dumpJson(toJson(trueAnswer()))},
           {"clear", dumpJson(toJson(dismissal()))}})
    writeFile(Sample.Scratch / Name, codexEvents(Text));
  fs::path Program = writeScript(Sample.Scratch / "codex", R"sh(
here=$(dirname "$0")
case $(cat) in
  *'# Sweep 1'*) kind=sweep ;;
  *'The answer to break'*) kind=refute ;;
  *'len has no bound'*) kind=find ;;
  *) kind=clear ;;
esac
echo $kind $(grep -oE '\b(small|large|other)-llm' <<< "$*") >> $here/log
cat $here/$kind)sh");
  Arguments.insert(Arguments.begin(),
                   {"autopilot", "--runner-program", Program});
  return Sample.run(Arguments);
}

} // namespace

TEST_CASE("the manual loop sweeps, investigates and refutes") {
  SweptReview Sample;
  auto Loop = [&](const std::string &Text) {
    writeFile(Sample.Directory / "codex_response.txt", Text);
    return Sample.run({"loop"});
  };
  CHECK_THAT(Sample.run({"next"}).Out,
             has("# Sweep 1") && has("7\t\ttable[len] = 1;"));
  CHECK_THAT(Loop("Verdict: not_cve_candidate").Out,
             has("could not be read") && has("\"suspects\""));
  CHECK_THAT(Sample.run({"record", "--verdict", "latent_bug"}).Err,
             has("is a sweep"));

  std::string Investigation = Loop(TwoSuspects).Out;
  CHECK_THAT(Investigation,
             has("suspect rank=1 line=7 target=net/demo.c::demo_copy") &&
                 has("fault at line 7") &&
                 has("````text\nlen has no bound. ```"));
  std::string Refutation = Loop(dumpJson(toJson(trueAnswer()))).Out;
  CHECK_THAT(Refutation,
             has("finding_id=1") && has("Try to break that claim") &&
                 has("Broken invariant: len < 4") && !has("len has no bound"));
  CHECK_THAT(Loop(dumpJson(toJson(trueAnswer()))).Out,
             has("refutation=upheld") && has("It hands len on."));
  CHECK(Loop(dumpJson(toJson(dismissal()))).Code == 1);

  Json Status = validated("status", Sample.run({"status", "--json"}).Out);
  REQUIRE(Status["findings"].size() == 1);
  CHECK(Status["findings"][0]["refutation"]["outcome"] == "upheld");
  CHECK(Status["findings"][0]["code"]["function"] == "demo_copy");
  CHECK(validated("review-state", Sample.text("review_state.json"))["schema"] ==
        "kreach.review-state/2");
  validated("targets", Sample.text("targets.json"));
  validated("finding", Sample.text("autopilot/AUTOPILOT_FINDINGS.jsonl"));
  CHECK(
      validated("inspect", Sample.run({"inspect", "--json"}).Out)["candidates"]
          .size() == 2);
  CHECK_THAT(Sample.text("autopilot/AUTOPILOT_FINDINGS.txt"),
             has("refutation: upheld"));
}

TEST_CASE("a refutation counts only with a true quotation") {
  SweptReview Sample;
  Sample.answer("sweep-1", TwoSuspects);
  Sample.answer("unit-1", trueAnswer());
  Answer Said = dismissal();
  std::string Quotation = GENERATE("true", "false", "none");
  if (Quotation == "false")
    Said.Citations.push_back({"net/demo.c", 6, "", "if (len > 3) return -1;"});
  if (Quotation == "none")
    Said.Citations.clear();
  bool Counts = Quotation == "true";
  CHECK_THAT(Sample.answer("refute-1", Said).Out,
             has(Counts ? "refutation=refuted" : "refutation=undecided"));
  CHECK(Sample.status()["findings"][0]["stands"] == !Counts);
  CHECK((Sample.sarif().find("\"suppressions\"") != std::string::npos) ==
        Counts);
  CHECK(Sample.page()["units"][0]["verdicts"][0]["stands"] == !Counts);
  CHECK(Sample.run({"next", "--stage", "refute"}).Code == 1);
}

TEST_CASE("a dismissal is challenged only if it rests on an assumption") {
  SweptReview Sample;
  Sample.answer("sweep-1", TwoSuspects);
  Sample.answer("unit-2", dismissal("none"));
  CHECK(Sample.run({"next", "--stage", "refute"}).Code == 1);
  Sample.answer("unit-1", dismissal("The caller checks len."));
  CHECK_THAT(Sample.run({"next"}).Out,
             has("break that dismissal") &&
                 has("Assumption: The caller checks len."));

  // What breaks it is a finding, which is challenged in its turn, and once.
  CHECK_THAT(Sample.answer("refute-2", trueAnswer()).Out,
             has("refutation=refuted") && has("finding_id=3"));
  CHECK_THAT(Sample.sarif(), has(R"("ruleId":"cve_candidate")"));
  CHECK_THAT(Sample.run({"next"}).Out, has("break that claim"));
  Sample.answer("refute-3", dismissal("Again."));
  CHECK(Sample.run({"next"}).Code == 1);
}

TEST_CASE("code that was fixed since does not refute a finding") {
  SweptReview Sample;
  Sample.answer("sweep-1", TwoSuspects);
  Sample.answer("unit-1", trueAnswer());
  Sample.edit("table[len] = 1", "table[len & 3] = 1");
  CHECK_THAT(Sample.run({"next", "--stage", "refute"}).Err,
             has("has changed since verdict 1"));
  CHECK(Sample.status()["findings"][0]["stands"] == true);
}

TEST_CASE("a suspect follows its line when the code moves") {
  SweptReview Sample;
  bool PromptIsNew = GENERATE(false, true);
  Sample.edit("struct demo_ops {", "\n\nstruct demo_ops {");
  if (PromptIsNew)
    CHECK_THAT(Sample.run({"next"}).Out, has("9\t\ttable[len] = 1;"));
  Sample.answer("sweep-1", dumpJson({{"suspects",
                                      {{{"function", "demo_copy"},
                                        {"line", PromptIsNew ? 9 : 7},
                                        {"reason", "No bound."}}}}}));
  CHECK_THAT(Sample.run({"next"}).Out, has("fault at line 9"));
}

TEST_CASE("a batch records each answer against its own prompt") {
  SweptReview Sample;
  auto Save = [&](const std::string &Id, const std::string &Text) {
    writeFile(Sample.Directory / "pending" / (Id + ".answer.txt"), Text);
  };
  CHECK_THAT(Sample.run({"batch", "sweep-2"}).Err, has("has 1 sweep"));
  CHECK_THAT(Sample.run({"batch", "../x"}).Err, has("names no prompt"));
  CHECK_THAT(Sample.run({"batch", "Sweep-01"}).Out, has("pending id=sweep-1"));
  Save("sweep-1", R"({"sweep": 2, "suspects": []})");
  CHECK_THAT(Sample.run({"batch"}).Out,
             has("refused id=sweep-1") && has("pending id=sweep-1"));
  Save("sweep-1", TwoSuspects);
  CHECK_THAT(Sample.run({"batch"}).Out,
             has("recorded id=sweep-1 suspects=2") && has("prompts=2"));
  CHECK_FALSE(fs::exists(Sample.Directory / "pending/sweep-1.md"));

  // The shared part comes first.
  std::string One = Sample.text("pending/unit-1.md"),
              Two = Sample.text("pending/unit-2.md");
  CHECK_THAT(std::string(One.begin(), std::ranges::mismatch(One, Two).in1),
             has("## Contract") && has("\"next_question\""));

  Save("unit-1", dumpJson(toJson(dismissal())));
  Save("unit-2", dumpJson(toJson(trueAnswer())));
  Save("refute-1", "Verdict: latent_bug");
  writeFile(Sample.Directory / "pending/unit-2.txt", "Verdict: latent_bug");
  ProcessResult Run = Sample.run({"batch", "--limit", "0"});
  CHECK_THAT(Run.Out, has("recorded id=unit-1") && has("refused id=unit-2") &&
                          has("refused id=refute-1") && has("prompts=0"));
  CHECK_THAT(Run.Err, has("unit-2.txt is not read"));
  CHECK(Sample.state().History.size() == 1);
  CHECK(Sample.filesIn("responses/stale") == 3);

  Sample.answer("sweep-1", TwoSuspects);
  CHECK(Sample.state().Added.size() == 2);
  CHECK(Sample.state().Sweeps.size() == 1);
}

TEST_CASE("the autopilot runs each stage with its own model") {
  SweptReview Sample;
  CHECK_THAT(Sample.run({"autopilot", "--dry-run"}).Out,
             has("sweep: 1 prompt due") && has("estimated_tokens="));
  std::vector<std::string> Llms{"--model",   "large-llm",      "--sweep-model",
                                "small-llm", "--refute-model", "other-llm"};
  if (GENERATE(false, true)) {
    std::vector<std::string> First = Llms;
    First.insert(First.end(), {"--stage", "sweep"});
    CHECK_THAT(flyStages(Sample, dismissal(), First).Out,
               has("runs=1") && has("suspects=2"));
  }
  ProcessResult Run = flyStages(Sample, dismissal(), Llms);
  CHECK_THAT(Run.Out,
             has("all_reviewed") && has("verdicts=2") && has("refuted=1"));
  CHECK_THAT(Run.Err, has("investigate: "));
  CHECK(readFile(Sample.Scratch / "log", KiB) ==
        "sweep small-llm\nfind large-llm\nrefute other-llm\nclear large-llm\n");
  CHECK_THAT(Sample.run({"status"}).Out, has("tokens=440"));
  CHECK_THAT(flyStages(Sample, dismissal()).Out, has("runs=0"));
}

TEST_CASE("only a finding that survives stops the autopilot") {
  SweptReview Sample;
  commitAll(Sample.Kernel.root());
  bool Survives = GENERATE(false, true);
  CHECK_THAT(flyStages(Sample, Survives ? trueAnswer() : dismissal(),
                       {"--stop-on-finding"})
                 .Out,
             has(Survives ? "stop_reason=finding\nruns=3"
                          : "stop_reason=all_reviewed"));
}

TEST_CASE("the token budget holds across stages") {
  SweptReview Sample;
  MockServer Server(
      {chatAnswer(TwoSuspects), chatAnswer("Verdict: latent_bug")});
  CHECK_THAT(Sample
                 .run({"autopilot", "--runner", "openai", "--base-url",
                       Server.url("/v1"), "--token-budget", "101000"})
                 .Out,
             has("stop_reason=token_budget\nruns=1") && has("tokens=100010"));
  REQUIRE(Server.requests().size() == 1);
  CHECK_THAT(Server.requests()[0].Body, !has("\"tools\""));
}

TEST_CASE(
    "a review of units is refuted only on request, and stays of format 1") {
  SampleReview Sample;
  Sample.ingest(1, trueAnswer());
  CHECK_THAT(Sample.run({"next"}).Err, has("rank 2: "));
  CHECK_THAT(Sample.text("review_state.json"), has("kreach.review-state/1"));
  CHECK_THAT(Sample.run({"status"}).Out, has("due stage=refute prompts=1"));
  CHECK_THAT(Sample.run({"next", "--stage", "refute"}).Err, has("refuting 1"));
  CHECK_THAT(Sample.ingest(1, trueAnswer()),
             has("finding_id=1") && !has("refutation="));
  CHECK_THAT(Sample.ingest(1, dismissal()), has("refutation=refuted"));
  CHECK_THAT(Sample.text("review_state.json"), has("kreach.review-state/2"));
}

TEST_CASE("status counts the attack surface that has been read") {
  SweptReview Sample;
  CHECK_THAT(Sample.run({"status"}).Out,
             has("read attacker=root functions=0/1") && has("swept=0"));
  Sample.run({"record", "--function", "demo_wipe", "--verdict", "latent_bug"});
  CHECK_THAT(Sample.run({"status"}).Out,
             has("read attacker=root functions=1/1") &&
                 has("read attacker=user functions=0/"));
  Sample.answer("sweep-1", R"({"suspects": []})");
  Json Surface = Sample.status()["surface"];
  REQUIRE(Surface.size() == 3);
  for (const Json &Row : Surface)
    CHECK(Row["lines_read"] == Row["lines"]);
}
