#include "Sample.h"
#include "StandIn.h"
#include "kreach/Support/Regex.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// A stand-in for Codex that runs \p First on rank 1, and clears the others.
ProcessResult flyWith(const SampleReview &Sample, const std::string &First,
                      std::vector<std::string> Arguments = {}) {
  writeFile(Sample.Scratch / "clear",
            codexEvents("Verdict: not_cve_candidate"));
  fs::path Program =
      writeScript(Sample.Scratch / "codex",
                  "here=$(dirname \"$0\"); prompt=$(cat)\n"
                  "if [[ $prompt == 'the first bundle'* ]]; then\n" +
                      First + "\nelse cat $here/clear; fi");
  Arguments.insert(Arguments.begin(),
                   {"autopilot", "--runner-program", Program});
  return Sample.run(Arguments);
}

std::string answering(const Answer &Said) {
  return "cat <<'END'\n" + codexEvents(dumpJson(toJson(Said))) + "END";
}

} // namespace

TEST_CASE("the autopilot reviews every unit once, follow-ups included") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  Said.NextTarget = "net/demo.c::demo_free";
  CHECK_THAT(flyWith(Sample, answering(Said), {"--jobs", "3"}).Out,
             has("stop_reason=all_reviewed") && has("verdicts=7") &&
                 has("supported_findings=1") && has("tokens=770"));
  CHECK(Sample.state().completedRanks().size() == 6);
  Json Finding =
      parseJson(Sample.text("autopilot/AUTOPILOT_FINDINGS.jsonl"), "");
  CHECK(Finding["bucket"] == "provenance_unknown");
  CHECK_THAT(Sample.text(Finding["trajectory_file"].get<std::string>()),
             has("the first bundle"));
  CHECK_THAT(Sample.text(Finding["finding_file"].get<std::string>()),
             has("demo_dispatch -> demo_copy"));
  CHECK_THAT(flyWith(Sample, "exit 1").Out, has("runs=0"));
}

TEST_CASE("only a supported new candidate stops it") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  SECTION("outside git it says so") {
    ProcessResult Run = flyWith(Sample, answering(Said), {"--stop-on-finding"});
    CHECK_THAT(Run.Err, has("no verdict can be new_candidate"));
    CHECK_THAT(Run.Out, has("stop_reason=all_reviewed"));
    CHECK(flyWith(Sample, "true", {"--require-clean-tree"}).Code == 2);
  }
  SECTION("in a clean tree") {
    commitAll(Sample.Kernel.root());
    std::string Evidence = GENERATE("true", "false", "unverified");
    bool Truthful = Evidence == "true";
    if (Evidence == "false")
      Said.CallPath[1].Function = "demo_wipe";
    if (Evidence == "unverified")
      Said.Citations[0].Quote.clear();
    CHECK_THAT(flyWith(Sample, answering(Said),
                       {"--stop-on-finding", "--require-clean-tree"})
                   .Out,
               has(Truthful ? "stop_reason=finding\nruns=1" : "verdicts=6"));
  }
}

TEST_CASE("a runner's bad day costs one unit") {
  SampleReview Sample;
  std::string Fault =
      GENERATE(std::string("sleep 100"), "yes", "exit 7",
               "cat <<'END'\n" + codexEvents("nonsense") + "END");
  ProcessResult Run =
      flyWith(Sample, "sleep 100 & echo $! > $here/stray\n" + Fault,
              {"--per-run-timeout", Fault == "sleep 100" ? "3s" : "1m"});
  CHECK(Run.Code == 0);
  CHECK_THAT(Run.Out, has("verdicts=5") && has("set_aside=1"));
  CHECK_FALSE(staysAlive(std::stoi(readFile(Sample.Scratch / "stray", KiB))));
  CHECK_THAT(flyWith(Sample, "cat $here/clear", {"--retry-set-aside"}).Out,
             has("verdicts=1"));
}

TEST_CASE("a runner that always fails ends the run and costs no unit") {
  SampleReview Sample;
  ProcessResult Run = Sample.run({"autopilot", "--runner-program", "false"});
  CHECK(Run.Code == 1);
  CHECK_THAT(Run.Err, has("keeps failing: codex exited with 1"));
  CHECK(Sample.state().SetAside.empty());
  CHECK(Sample.state().CurrentRank == 1);
}

TEST_CASE("a unit that the duration cuts short is left for the next run") {
  SampleReview Sample;
  CHECK_THAT(flyWith(Sample, "sleep 100", {"--duration", "1s"}).Out,
             has("stop_reason=duration") && has("set_aside=0"));
  CHECK_THAT(flyWith(Sample, "cat $here/clear").Out, has("verdicts=6"));
}

TEST_CASE("a second autopilot is kept out, and a person is not") {
  SampleReview Sample;
  std::string Inner =
      "kreach=$(readlink /proc/$PPID/exe)\n"
      "$kreach autopilot $here --runner-program true 2> $here/second\n"
      "$kreach record $here --rank 1 --verdict latent_bug >&2\n"
      "cat $here/clear";
  CHECK_THAT(flyWith(Sample, Inner).Err, has("answered meanwhile"));
  CHECK_THAT(readFile(Sample.Scratch / "second", MiB),
             has("another autopilot is running"));
  CHECK(Sample.state().History.size() == 6);
  CHECK(Sample.state().History[0].Said.Judged == Verdict::LatentBug);
}

TEST_CASE("an answer about code that changed during the run is not recorded") {
  SampleReview Sample;
  std::string Edit = "sed -i -e '1i /* new */' -e 's/len] = 1/len] = 2/' " +
                     (Sample.Kernel.root() / "net/demo.c").string();
  CHECK_THAT(flyWith(Sample, Edit + "\n" + answering(trueAnswer())).Err,
             has("changed during the run"));
  CHECK(Sample.filesIn("responses/stale") == 1);
  CHECK(Sample.state().History.size() == 6);
  CHECK(Sample.state().History[0].Said.Judged == Verdict::NotCveCandidate);
  CHECK_THAT(Sample.text("autopilot/prompts/run-0002.prompt.txt"),
             has("8\t\ttable[len] = 2;"));
}

TEST_CASE("no signal leaves the autopilot's stage at running") {
  SampleReview Sample;
  std::string Signal = GENERATE("TERM", "KILL");
  CHECK_FALSE(
      flyWith(Sample,
              "for pid in $PPID $(ps -o ppid= $PPID); do\n"
              "[[ $(ps -o comm= $pid) == kreach ]] && pilot=$pid; done\n"
              "kill -" +
                  Signal + " $pilot; sleep 100")
          .succeeded());
  if (Signal == "KILL") {
    CHECK_THAT(Sample.text("autopilot/AUTOPILOT_STATUS.txt"),
               has("stage=running"));
    Sample.run({"inspect"});
  }
  CHECK_THAT(Sample.text("autopilot/AUTOPILOT_STATUS.txt"),
             has("stage=interrupted") && !has("current_rank"));
  CHECK(Sample.state().SetAside.empty());
}

TEST_CASE("a run of an agent starts only with room for its worst case") {
  SampleReview Sample;
  std::string Dear =
      "sed 's/\"input_tokens\":100/\"input_tokens\":128000/' $here/clear";
  ProcessResult Refused = flyWith(Sample, Dear, {"--token-budget", "100000"});
  CHECK_THAT(Refused.Out, has("runs=0"));
  std::string Needed(
      Regex(R"(at least --token-budget (\d+))").group(Refused.Err));
  REQUIRE_FALSE(Needed.empty());
  CHECK_THAT(flyWith(Sample, Dear, {"--token-budget", Needed}).Out,
             has("stop_reason=token_budget\nruns=1") && has("tokens=128010"));
}

TEST_CASE("the openai runner uses the index, within the token budget") {
  SampleReview Sample;
  MockServer Server({chatToolCall("callers", R"({"function": "demo_copy"})"),
                     chatAnswer("Verdict: latent_bug")});
  ProcessResult Run = runKreach(
      {"autopilot", Sample.Directory, "--runner", "openai", "--base-url",
       Server.url("/v1"), "--token-budget", "420000", "--jobs", "2"},
      {.Environment = {{"OPENAI_API_KEY", "made-up-test-key"}}});
  CHECK_THAT(Run.Out, has("stop_reason=token_budget") && has("tokens=300030"));
  CHECK_THAT(Server.requests().at(1).Body, has("demo_dispatch"));
  CHECK(runProcess({"grep", "-r", "made-up-test-key", Sample.Directory}).Code ==
        1);
}
