#include "SmallKernel.h"

using namespace kreach;
using namespace kreach::test;

static std::string profileWith(const std::string &Rest) {
  return saved("mine.json", R"({"schema": "kreach.profile/1", )" + Rest + "}");
}

TEST_CASE("every shipped profile loads and keeps to its directories") {
  for (const char *Name : {"io_uring", "bpf", "drivers"})
    CHECK(scoresOf({"--profile", Name}).empty());
  CHECK(scoresOf().size() == 8);
  CHECK(scoresOf({"--profile", "net"}).size() == 5);
  CHECK(scoresOf({"--profile", "fs"}).contains("disk_resize"));
  CHECK_THAT(smallKernel().run({"scan", "--profile", "nett"}).Err,
             has("choose one of bpf, default"));
}

TEST_CASE("repeated hits saturate, and directories add up") {
  Json Scores = scoresOf(
      {"--config",
       profileWith(
           R"("weights": {"api": {"memcpy": 10}, "path": {"net": 100, "net/ring/": 50}})")});
  CHECK(Scores["copy_once"] == 10);
  CHECK(Scores["copy_often"] > 15);
  CHECK(Scores["copy_often"] < 20);
  CHECK(Scores["ring_destroy"] == 150);
  CHECK(Scores.begin().key() == "ring_copy");
}

TEST_CASE("a profile of kernel-harness adds its patterns, and comments do not "
          "count") {
  std::string File = saved(
      "old.json",
      "\xEF\xBB\xBF"
      R"({"include_dirs": ["./net/"], "max_signals_per_file": 4.0, "patterns": [
    {"name": "copy", "pattern": "\\bmemcpy\\s*\\(", "weight": 7, "rationale": "copies"},
    {"name": "ahead", "pattern": "(?<!_)kfree(?!_rcu)\\b", "weight": "3", "rationale": null}]
})");
  Json Before = scoresOf(), After = scoresOf({"--config", File});
  CHECK(After.size() == 5);
  CHECK(std::abs(After["ring_copy"].get<double>() -
                 Before["ring_copy"].get<double>() - 7) < 0.01);
  CHECK(After["ring_destroy"] == Before["ring_destroy"]);
  CHECK(std::abs(After["ring_drop_slots"].get<double>() -
                 Before["ring_drop_slots"].get<double>() - 3) < 0.01);
}

TEST_CASE("a bad profile is refused with the cause") {
  auto [Rest, Cause] = GENERATE(table<std::string, std::string>({
      {R"("weights": {"api": {"memcopy": 1}})", "no weight \"memcopy\""},
      {R"("weights": {"apis": {"memcpy": 1}})", "not a group"},
      {R"("weights": {"api": {"memcpy": "high"}})", "must be a number"},
      {R"("include_dir": [])", "not a key"},
      {R"("include_dirs": ["../net"])", "relative to the kernel's source root"},
      {R"("extends": "mine.json")", "no cycle"},
      {R"("units_per_file": 0)", "a whole number"},
      {R"("units_per_file": 1.5)", "a whole number"},
      {R"("patterns": [{"pattern": "", "weight": 1}])", "a regular expression"},
      {R"("patterns": [{"name": "open", "pattern": "(", "weight": 1}])",
       "\"open\""},
  }));
  ProcessResult Result =
      smallKernel().run({"export", "ranking", "--config", profileWith(Rest)});
  CHECK(Result.Code == 2);
  CHECK_THAT(Result.Err, has(Cause) && has("mine.json"));
}

TEST_CASE("syzbot overlap weighs by function, neighbour, file and subsystem") {
  std::string Cache = saved(
      "syzbot.json",
      R"({"bugs": [{"extid": "0123456789abcdef0123", "title": "KASAN in ring_copy",
    "status": "open", "subsystems": ["fs"], "file_hits": [{"path": "net/ring/ring.c", "line": 18}]}]})");
  Json Before = scoresOf(), After = scoresOf({"--syzbot-json", Cache});
  auto Gain = [&](const char *Name) {
    return After[Name].get<double>() - Before[Name].get<double>();
  };
  CHECK(Gain("ring_copy") > Gain("ring_resize"));
  CHECK(Gain("ring_resize") > Gain("ring_destroy"));
  CHECK(Gain("ring_destroy") > Gain("copy_once"));
  CHECK(Gain("copy_once") > 0);
  CHECK_THAT(
      smallKernel().run({"prompt", "ring_copy", "--syzbot-json", Cache}).Out,
      has("a lead, not proof: \"KASAN in ring_copy\" names this function"));
}

TEST_CASE(
    "scan writes units that do not repeat, and scores that are their parts") {
  ScratchDirectory Out;
  std::string File = profileWith(
      R"("extends": "default", "units_per_file": 1, "weights": {"untrusted": {"untrusted-length": 500}})");
  Json Answer = smallKernel().ask(
      {"scan", "--config", File, "--out", Out.path(), "--top", "1"});
  const Json &Units = Answer["candidates"];
  CHECK(Units[0]["function"] == "ring_copy");
  CHECK(
      dumpJson(Units[0]["related"], -1) ==
      R"(["net/ring/ring.c::ring_resize","net/ring/ring.c::ring_drop_slots","net/ring/ring.c::ring_destroy"])");
  CHECK(Units[1]["path"] == "fs/disk.c");
  CHECK(Units.size() == 5);
  double Sum = 0;
  for (const Json &Part : Units[0]["score_parts"])
    Sum += Part["value"].get<double>();
  CHECK(std::abs(Sum - Units[0]["score"].get<double>()) < 0.05);
  CHECK(Answer["files"] == 3);
  CHECK(Answer["files_indexed"] == 2);
  CHECK_THAT(readFile(fs::path(Answer["session"].get<std::string>()) /
                          "bundles/01-net__ring__ring.c.md",
                      MiB),
             has("18\t  memcpy(spare"));
}

TEST_CASE("a misspelled directory in a profile is pointed out") {
  ScratchDirectory Out;
  ProcessResult Result =
      smallKernel().run({"scan", "--out", Out.path(), "--config",
                         profileWith(R"("include_dirs": ["net", "sf"])")});
  CHECK(Result.succeeded());
  CHECK_THAT(Result.Err,
             has("includes sf, which is not") && !has("includes net"));
}

TEST_CASE("a directory alone is scanned, and indexed first") {
  TinyKernel Fresh("int only(void) { return 1; }\n");
  ScratchDirectory Out;
  ProcessResult Result = runKreach({Fresh.root(), "--out", Out.path()});
  INFO(Result.Err);
  CHECK_THAT(Result.Out, has("session=") &&
                             has("\nprofile=default\ncandidates=1\ntop_prompts="
                                 "1\nfixed_response_file=") &&
                             has("1. only  main.c:1"));
  CHECK_THAT(Fresh.run({"scan", "--profile", "net"}).Err,
             has("no function in the net profile's directories"));
}

TEST_CASE("uses, siblings and signals are answered from the index") {
  const TinyKernel &Kernel = smallKernel();
  CHECK(
      dumpJson(
          Kernel.ask({"uses", "struct ring->slots", "--kind", "free"})["uses"],
          -1) ==
      R"([{"kind":"free","operation":"free","function":"ring_drop_slots","in_initialiser":false,"file":"net/ring/ring.c","line":28,"text":"kfree(ring->slots);","marked":false,"by_copy":false,"locks":["ring.lock"]}])");
  CHECK_THAT(Kernel.run({"uses", "ring.size"}).Out, has("ring.size: 4 uses"));
  ProcessResult Typo = Kernel.run({"uses", "ring.slot"});
  CHECK(Typo.Code == 2);
  CHECK_THAT(Typo.Err, has("did you mean ring.slots"));

  Json Slot = Kernel.ask({"siblings", "ring_resize"})["slots"][0];
  CHECK(Slot["slot"] == "ring_ops.resize");
  CHECK(Slot["siblings"].size() == 1);
  CHECK(Slot["siblings"][0]["name"] == "disk_resize");
  CHECK_THAT(Kernel.run({"siblings", "ring_copy"}).Out, has("fills no slot"));
  CHECK_THAT(
      Kernel.run({"export", "signals"}).Out,
      has(R"({"name":"untrusted-length","function":"ring_copy","file":"net/ring/ring.c","line":18,)"));
}
