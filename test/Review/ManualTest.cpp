#include "Sample.h"

using namespace kreach;
using namespace kreach::test;

namespace {

std::string answerInLoop(const SampleReview &Sample, const std::string &Text) {
  writeFile(Sample.Directory / "codex_response.txt", Text);
  return Sample.run({"loop"}).Out;
}

std::string wantsNext(const std::string &Target) {
  return "Strict verdict: needs_more_context\r\nSingle best next target: " +
         Target;
}

} // namespace

TEST_CASE("the loop takes two follow-ups, then the next rank") {
  SampleReview Sample;
  CHECK_THAT(Sample.run({"inspect", "--top", "1"}).Out,
             has("function=demo_copy") && !has("02 "));
  CHECK_THAT(Sample.run({"next"}).Out, has("the first bundle"));
  CHECK_THAT(answerInLoop(Sample, wantsNext("net/demo.c::demo_wipe")),
             has("ingested_verdict=needs_more_context") && has("follow-up 1") &&
                 has("table[0] = 0;"));
  CHECK_THAT(Sample.run({"status"}).Out,
             has("completed=[1]") && has("pending_rank=None") &&
                 has("pending_target=net/demo.c::demo_wipe"));
  CHECK_THAT(answerInLoop(Sample, wantsNext("net/gone.c")),
             has("No source is attached") && has("table[len] = 1;"));
  CHECK_THAT(answerInLoop(Sample, wantsNext("demo_free")),
             has("ingested_next_target=\n") && has("demo_ops.copy(len)"));
  CHECK(fs::exists(Sample.Directory / "bundles/02-net__demo.c.md"));
  CHECK(Sample.state().History.size() == 3);
  CHECK(Sample.state().Pending->Rank == 2);
}

TEST_CASE("a stale answer is archived and never attached") {
  SampleReview Sample;
  std::string AboutFirst = dumpJson(toJson(trueAnswer()));
  SECTION("nothing is pending") {
    CHECK_THAT(answerInLoop(Sample, AboutFirst),
               has("without_pending_target=1\nstale_response_archive="));
  }
  SECTION("another prompt is asked for") {
    Sample.run({"next"});
    writeFile(Sample.Directory / "codex_response.txt", "Verdict: latent_bug");
    CHECK_THAT(
        Sample.run({"codex", "--rank", "3", "--extra-instruction", "Be brief"})
            .Out,
        has("Be brief"));
    Sample.run({"loop"});
  }
  SECTION("it names another unit") {
    Sample.run({"codex", "--rank", "2"});
    CHECK_THAT(answerInLoop(Sample, AboutFirst), has("stale_response_archive"));
    CHECK(Sample.run({"ingest", "--rank", "2"}, AboutFirst).Code == 2);
  }
  SECTION("its prose names another unit") {
    Sample.run({"codex", "--rank", "2"});
    answerInLoop(Sample,
                 "# Review of `net/demo.c::demo_copy`\nVerdict: latent_bug");
  }
  CHECK(Sample.state().History.empty());
  CHECK(Sample.filesIn("responses/stale") == 1);
}

TEST_CASE("an unreadable answer gets one repair request") {
  SampleReview Sample;
  Sample.run({"next"});
  CHECK_THAT(answerInLoop(Sample, "Hmm."), has("could not be read"));
  CHECK(Sample.state().Pending->Rank == 1);
  SECTION("and is then set aside") {
    answerInLoop(Sample, "Well.");
    CHECK(Sample.filesIn("responses/unparsable") == 2);
    CHECK_THAT(Sample.run({"status"}).Out, has("set_aside rank=1"));
  }
  SECTION("which may succeed") {
    answerInLoop(Sample, "Verdict: latent_bug");
    CHECK(Sample.state().History.at(0).Asked.Rank == 1);
  }
  CHECK(Sample.state().Pending->Rank == 2);
}

TEST_CASE("a manual verdict is checked and sorted, and kept as given") {
  SampleReview Sample;
  commitAll(Sample.Kernel.root());
  Answer Said = trueAnswer();
  auto Ingest = [&] {
    return Sample
        .run({"ingest", "--rank", "1", "--target", "net/demo.c"},
             dumpJson(toJson(Said)))
        .Out;
  };
  CHECK_THAT(Ingest(), has("supported=1") && has("bucket=new_candidate") &&
                           has("A person must validate"));
  Ingest();
  CHECK(Sample.state().History.size() == 1);

  Said.Citations[0].Line = 11;
  CHECK_THAT(Ingest(), has("verdict=cve_candidate") && has("supported=0"));
  CHECK_THAT(Sample.text("autopilot/AUTOPILOT_FINDINGS.txt"),
             has("(supported, new_candidate), superseded") &&
                 has("(unsupported, new_candidate)"));
  CHECK(Sample.filesIn("autopilot/findings/new") == 2);
  CHECK_THAT(runKreach({"doctor", Sample.Kernel.root()}).Out,
             has("is_git=1") && has("dirty=0") && has("index_ok=1") &&
                 has("unmatched_model_entries=") && !has("calls.json"));
  CHECK_THAT(Sample.Kernel.run({"doctor", "--json"}).Out, has("calls.json"));
}

TEST_CASE("record") {
  SampleReview Sample;
  auto Record = [&](std::vector<std::string> More) {
    More.insert(More.begin(), {"record", "--verdict", "latent_bug"});
    return Sample.run(More);
  };
  CHECK_THAT(Record({}).Err, has("no prompt is pending"));
  CHECK_THAT(Record({"--rank", "9"}).Err, has("no rank 9"));
  CHECK_THAT(Record({"--rank", "1", "--target", "demo_free"}).Err,
             has("is rank 3"));
  CHECK_THAT(Record({"--rank", "1", "--no-auto-advance", "--next-target",
                     "demo_free", "--next-prompt", "Who frees it?"})
                 .Out,
             has("current_rank=1") && has("manual_next_target=demo_free"));
  CHECK_THAT(Sample.run({"next"}).Out, has("Who frees it?"));
  Record({"--rank", "1", "--target", "demo_free"});
  CHECK(Sample.state().History.at(1).Asked.Depth == 1);
  for (const char *Rank : {"2", "3", "4", "5", "6"})
    Record({"--rank", Rank});
  CHECK(Sample.run({"next"}).Code == 1);
}

TEST_CASE("a damaged state is reported and left as it is") {
  SampleReview Sample;
  writeFile(Sample.Directory / "review_state.json", R"({"history": [)");
  ProcessResult Next = Sample.run({"next"});
  CHECK(Next.Code == 2);
  CHECK_THAT(Next.Err, has("review_state.json is not valid JSON"));
  CHECK(Sample.text("review_state.json") == R"({"history": [)");
}

TEST_CASE("a review that kernel-harness began goes on, without an index") {
  TinyKernel Kernel(sampleFiles());
  ScratchDirectory Old;
  writeFile(Old / "targets.json",
            R"({"repo_root": )" + dumpJson(Kernel.root()) +
                R"(, "candidates": [{"path": "net/a.c"}, {"path": "net/demo.c"},
      {"path": "net/b.c", "signals": [{"name": "n", "line_no": 4, "line": "kfree(x);"}]}]})");
  writeFile(Old / "bundles/02-net__demo.c.md", "the old prompt\n");
  writeFile(Old / "bundles/02-net__demo.c.snippet.txt", "the old snippet\n");
  writeFile(Old / "autopilot/AUTOPILOT_FINDINGS.txt", "an old finding");
  writeFile(Old / "review_state.json", R"({"current_rank": 2,
    "history": [{"rank": 1, "target": "net/a.c", "verdict": "cve_candidate",
                 "notes": "old notes", "next_target": "net/z.c", "next_prompt": ""}],
    "manual_next_target": "net/z.c", "manual_followup_depth": 1,
    "pending_rank": null, "pending_target": "net/z.c"})");
  auto Loop = [&] {
    writeFile(Old / "codex_response.txt", "Strict verdict: latent_bug");
    return runKreach({"loop", Old.path(), "--include-snippet"}).Out;
  };
  CHECK_THAT(Loop(), has("the old prompt") && has("the old snippet") &&
                         has("why_checks_fail"));
  CHECK_THAT(Loop(), has("4: kfree(x);"));

  Json History = readJson(Old / "review_state.json", MiB)["history"];
  CHECK(History[0]["notes"] == "old notes");
  CHECK(History[1]["rank"].is_null());
  CHECK(History[1]["target"] == "net/z.c");
  CHECK(History[2]["rank"] == 2);
  CHECK(readFile(Old / "kernel-harness/AUTOPILOT_FINDINGS.txt", KiB) ==
        "an old finding");
}

TEST_CASE("inspect shows the setup that a unit needs, and which review it is") {
  ScratchDirectory Out;
  Manifest Units{.RepoRoot = Out.path()};
  Units.Candidates = {{.Path = "a.c", .Privilege = "user", .Setup = "root"},
                      {.Path = "b.c", .Privilege = "user", .Setup = "user"}};
  createSession(Out.path(), Units, {});
  ProcessResult Run = runKreach({"inspect", Out.path()});
  CHECK_THAT(Run.Out, has("a.c privilege=user setup=root\n") &&
                          has("b.c privilege=user\n"));
  CHECK(Run.Err.empty());
  createSession(Out.path(), Units, {});
  CHECK_THAT(runKreach({"inspect", Out.path()}).Err, has("newest of 2"));
}

TEST_CASE("an answer goes to the review whose prompt is pending") {
  SampleReview Older;
  fs::path Out = Older.Scratch.path();
  fs::path Newer =
      Older.Kernel.ask({"scan", "--out", Out})["session"].get<std::string>();
  Older.run({"codex", "--rank", "2"});
  SECTION("by record") {
    runKreach({"record", Out, "--verdict", "latent_bug"});
  }
  SECTION("by ingest") {
    runKreach({"ingest", Out, "--rank", "2"}, {.Input = "Verdict: latent_bug"});
  }
  SECTION("by loop") {
    runKreach({"next", Newer});
    writeFile(Older.Directory / "codex_response.txt", "Verdict: latent_bug");
    runKreach({"loop", Out});
  }
  SECTION("of two, only if the answer tells them apart") {
    runKreach({"next", Newer});
    CHECK_THAT(runKreach({"ingest", Out}, {.Input = "Verdict: latent_bug"}).Err,
               has("2 reviews wait") && has(Newer));
    runKreach({"ingest", Out},
              {.Input = "Target: demo_dispatch\nVerdict: latent_bug"});
  }
  CHECK(Older.state().completedRanks() == std::set<unsigned>{2});
  CHECK(readState(Newer).History.empty());
}

TEST_CASE("a finding about other code is unverified wherever it is shown") {
  SampleReview Sample;
  Answer Said = trueAnswer();
  Said.Target.clear();
  CHECK_THAT(Sample.ingest(4, Said), has("supported=0\nsupport=unverified\n") &&
                                         has("no confirmed quotation"));
  CHECK_THAT(Sample.run({"status"}).Out, has("unverified rank=4"));
  CHECK_THAT(Sample.text("autopilot/AUTOPILOT_FINDINGS.txt"),
             has("(unverified, "));
  CHECK_THAT(Sample.text("autopilot/AUTOPILOT_FINDINGS.jsonl"),
             has(R"("supported":false)") && has(R"("support":"unverified")"));
}

TEST_CASE("an odd file name is escaped, and breaks no name of the review") {
  std::string Odd = "net/a\x1b[2J|`\n# b" + std::string(220, 'x') + ".c";
  TinyKernel Kernel({{Odd, "int odd(int *p) { return *p + 1; }\n"
                           "int outer(int *p) { return odd(p); }\n"}});
  ScratchDirectory Out;
  fs::path Review =
      Kernel.ask({"scan", "--out", Out.path()})["session"].get<std::string>();
  std::string Shown = readFile(Review / "SESSION.md", MiB);
  for (const char *Command : {"next", "inspect", "status"})
    Shown += runKreach({Command, Review}).Out;
  writeFile(Review / "codex_response.txt",
            "Verdict: cve_candidate\nNext target: outer");
  Shown += runKreach({"loop", Review}).Out;
  CHECK_THAT(Shown, has(R"(net/a\x1b[2J\x7c\x60\x0a# bxx)") &&
                        has("return *p + 1;") && has("ingested_verdict") &&
                        !has("[2J|") && !has("\n# b"));
}

TEST_CASE("an empty answer is not kept, and a pipe is not replaced") {
  SampleReview Sample;
  CHECK_THAT(Sample.run({"ingest", "--rank", "1"}, "\n").Err,
             has("--response-file"));
  CHECK_FALSE(fs::exists(Sample.Directory / "responses/unparsable"));
  fs::path Pipe = Sample.Scratch / "pipe";
  REQUIRE(runProcess({"mkfifo", Pipe}).succeeded());
  CHECK_THAT(Sample.run({"report", "--out", Pipe}).Err, has("a pipe"));
  CHECK(fs::is_fifo(Pipe));
}
