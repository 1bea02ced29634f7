#include "Sample.h"
#include "Schemas.h"
#include "StandIn.h"
#include "kreach/Support/Text.h"
#include <fmt/core.h>

using namespace kreach;
using namespace kreach::test;

TEST_CASE("answers and stored files follow their schemas") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  Said.Target.clear();
  writeFile(Sample.Scratch / "events", codexEvents(dumpJson(toJson(Said))));
  Sample.run({"record", "--rank", "1", "--verdict", "latent_bug",
              "--next-target", "demo_free"});
  Sample.run({"autopilot", "--runner-program",
              writeScript(Sample.Scratch / "codex",
                          "cat \"$(dirname \"$0\")/events\"")});
  Sample.run({"codex"});

  validated("targets", Sample.text("targets.json"));
  validated("review-state", Sample.text("review_state.json"));
  validated("inspect", Sample.run({"inspect", "--json"}).Out);
  validated("doctor", Sample.Kernel.run({"doctor", "--json"}).Out);
  validated("doctor", Sample.run({"doctor", "--json"}).Out);
  validated("baseline", Sample.text("autopilot/AUTOPILOT_BASELINE.json"));
  validated("trajectory",
            Sample.text("autopilot/exec/run-0001.trajectory.json"));
  std::string Findings = Sample.text("autopilot/AUTOPILOT_FINDINGS.jsonl");
  validated("finding", std::string(splitLines(Findings).at(0)));

  Json Status = validated("status", Sample.run({"status", "--json"}).Out);
  Status["history"][1]["evidence"][0]["result"] = "maybe";
  CHECK_THAT(schemaViolation(inlinedSchema({{"$ref", "status.json#"}}), Status),
             has("evidence"));
}

TEST_CASE("a review directory of format 1 opens and goes on") {
  TinyKernel Kernel(sampleFiles());
  Kernel.index();
  ScratchDirectory Copy;
  fs::copy(projectRoot() / "test/Review/format-1", Copy.path(),
           fs::copy_options::recursive);
  CHECK_THAT(runKreach({"status", Copy.path()}).Out,
             has("completed=[1, 3]") && has("set_aside rank=2") &&
                 has("pending_target=net/demo.c::demo_free") &&
                 has("finding rank=1 verdict=cve_candidate supported=1 "
                     "bucket=new_candidate"));
  CHECK_THAT(runKreach({"inspect", Copy.path()}).Out,
             has("function=demo_copy"));

  // Its tree is not where it was.
  CHECK_THAT(runKreach({"next", Copy.path()}).Err, has("with -C"));
  Json Before = readJson(Copy / "review_state.json", MiB)["history"];
  writeFile(Copy / "codex_response.txt", "Verdict: latent_bug");
  CHECK_THAT(Kernel.run({"loop", Copy.path()}).Out,
             has("ingested_verdict=latent_bug"));
  Json After = readJson(Copy / "review_state.json", MiB)["history"];
  REQUIRE(After.size() == Before.size() + 1);
  for (size_t I = 0; I < Before.size(); ++I)
    for (const auto &[Key, Value] : Before[I].items())
      CHECK(After[I][Key] == Value);
  CHECK_THAT(Kernel.run({"report", Copy.path(), "--out", "-"}).Out,
             has("An unchecked index.") && has("kreach.trajectory/1"));
}

TEST_CASE("a review of format 1 is refuted, marked and carried over") {
  TinyKernel Kernel(sampleFiles());
  Kernel.index();
  ScratchDirectory Copy, Out;
  fs::copy(projectRoot() / "test/Review/format-1", Copy.path(),
           fs::copy_options::recursive);
  CHECK_THAT(Kernel.run({"batch", Copy.path(), "--stage", "refute"}).Out,
             has("pending id=refute-2"));
  CHECK(runKreach({"mark", Copy.path(), "2", "confirmed"}).succeeded());
  // Only its prompts tell what text a review of that format has read.
  bool HasSource = GENERATE(true, false);
  std::string Prompt = "```c\n// net/demo.c\n";
  for (size_t Line = 4; HasSource && Line <= 12; ++Line)
    Prompt += fmt::format("{}\t{}\n", Line,
                          splitLines(sampleFiles().at("net/demo.c"))[Line - 1]);
  writeFile(Copy / "bundles/01-net__demo.c.md", Prompt + "```\n");
  CHECK(Kernel.run({"scan", "--carry-over", Copy.path(), "--out", Out.path()})
            .succeeded());
  Json Status = parseJson(runKreach({"status", Out.path(), "--json"}).Out, "");
  REQUIRE(Status["findings"].size() == size_t(HasSource));
  if (HasSource) {
    CHECK(Status["findings"][0]["mark"]["mark"] == "confirmed");
    CHECK(Status["history"][0]["tree"] == "same");
  }
}

TEST_CASE("a review directory of format 2 opens") {
  ScratchDirectory Copy;
  fs::copy(projectRoot() / "test/Review/format-2", Copy.path(),
           fs::copy_options::recursive);
  Json Status = validated("status",
                          runKreach({"status", Copy.path(), "--json"}).Out),
       Stored = readJson(Copy / "review_state.json", MiB);
  for (const char *Key : {"added_units", "sweeps", "marks", "issued"}) {
    CHECK_FALSE(Stored[Key].empty());
    CHECK(Status[Key] == Stored[Key]);
  }
  CHECK(Status["findings"][0]["refutation"]["outcome"] == "upheld");
  CHECK(Status["findings"][0]["mark"]["mark"] == "reported");
}

TEST_CASE("a finding of format 1 is supported only if its claims show it") {
  ScratchDirectory Copy;
  fs::copy(projectRoot() / "test/Review/format-1", Copy.path(),
           fs::copy_options::recursive);
  Json State = readJson(Copy / "review_state.json", MiB);
  // As from prose, which names no function with a citation.
  State["history"][1]["evidence"].erase(1);
  writeFile(Copy / "review_state.json", dumpJson(State));
  CHECK_THAT(runKreach({"status", Copy.path()}).Out, has("supported=1"));

  State["history"][1]["target"] = "net/demo.c::demo_wipe";
  writeFile(Copy / "review_state.json", dumpJson(State));
  CHECK_THAT(runKreach({"status", Copy.path()}).Out,
             has("supported=0") && has("unverified rank=1"));
  CHECK_THAT(
      runKreach({"report", Copy.path(), "--format", "sarif", "--out", "-"}).Out,
      has(R"("ruleId":"unverified_finding")"));
  CHECK(readJson(Copy / "review_state.json", MiB) == State);
}

TEST_CASE("a long list is read and written an item at a time") {
  ScratchDirectory Out;
  Manifest Units{.RepoRoot = Out.path()};
  Units.Candidates.resize(2500,
                          {.Path = "a.c", .Reasons = {std::string(2000, 'x')}});
  Units.Candidates.back().Function = "last";
  fs::path File =
      createSession(Out.path(), Units, {}).directory() / "targets.json";
  REQUIRE(fs::file_size(File) > 4 * MiB);
  Manifest Read = readManifest(File);
  REQUIRE(Read.Candidates.size() == 2500);
  CHECK(toJson(Read.Candidates.back()) == toJson(Units.Candidates.back()));

  fs::resize_file(File, fs::file_size(File) - 10);
  CHECK_THROWS_WITH(readManifest(File), has("not valid JSON"));
  writeFile(File, std::string(5 * MiB, '['));
  CHECK_THROWS_WITH(readManifest(File), has("64 levels"));
}

TEST_CASE("an answer reads the same however it was saved") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  Said.Summary = "Na\u00EFve.";
  std::string Clean = dumpJson(toJson(Said)), Windows = "\xEF\xBB\xBF",
              Latin1 = Clean, Utf16 = "\xFF\xFE";
  Latin1.replace(Latin1.find("\u00EF"), 2, "\xEF");
  for (char C : Clean)
    Windows += C == '\n' ? "\r\n" : std::string(1, C);
  for (char C : Latin1)
    Utf16 += {C, '\0'};

  fs::path File = Sample.Scratch / "r\u00E9ponse 1.txt";
  for (const std::string &Saved :
       {Clean, Windows, Utf16, "Here:\n```json\n" + Clean + "\n```\n"}) {
    writeFile(File, Saved);
    REQUIRE(Sample.run({"ingest", "--rank", "1", "--response-file", File})
                .succeeded());
    CHECK(toJson(Sample.state().History.back().Said) == toJson(Said));
  }
}

TEST_CASE("an answer past a limit is refused, and the limit is named") {
  SampleReview Sample;
  Answer Flood = trueAnswer();
  Flood.CallPath.resize(201);
  std::string Deep = R"({"verdict": "latent_bug", "summary": )" +
                     std::string(9999, '[') + std::string(9999, ']') + "}";
  std::string Wide = R"({"verdict": "latent_bug")";
  for (int Key = 0; Key < 4096; ++Key)
    Wide += fmt::format(R"(, "k{}": 0)", Key);
  for (const auto &[Text, Limit] : std::map<std::string, std::string>{
           {std::string(MiB + 1, 'a'), "1 MiB"},
           {Deep, "64 levels"},
           {Wide + "}", "4096 keys"},
           {dumpJson(toJson(Flood)), "200 citations"}}) {
    ProcessResult Run = Sample.run({"ingest", "--rank", "1"}, Text);
    CHECK(Run.Code == 2);
    CHECK_THAT(Run.Err, has(Limit));
  }
  CHECK(Sample.state().History.empty());
}
