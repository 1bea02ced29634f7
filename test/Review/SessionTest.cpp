#include "kreach/Review/Session.h"
#include "Testing.h"
#include "kreach/Support/Json.h"

using namespace kreach;
using test::has;

TEST_CASE("a session reads back as it was written") {
  ScratchDirectory Scratch;
  writeFile(Scratch / ".config", "abc");
  Manifest Units{.RepoRoot = Scratch.path(),
                 .Profile = "net",
                 .KernelConfig = {Scratch / ".config"}};
  Units.Candidates = {
      {.Path = "net/a.c",
       .Function = "a_rcv",
       .Score = 2.5,
       .Signals = {{"user_copy", 3, 12, "copy_from_user(a, b, n);", "why"}},
       .Leads = {{"syzbot", 1, "a crash", "", R"({"extid":"1"})"}}},
      {.Path = "../b.c"}};

  Session Made = createSession(Scratch / "out", Units, {"first prompt"});
  const Manifest &Read = Made.manifest();
  CHECK(Read.TopN == 1);
  CHECK(Read.KernelConfig.Sha256.starts_with("ba7816bf8f01cfea"));
  CHECK(toJson(Made.candidate(1)) == toJson(Units.Candidates[0]));
  CHECK(Made.bundleFile(1).filename() == "01-net__a.c.md");
  CHECK(readFile(Made.bundleFile(1), KiB) == "first prompt");
  CHECK(Made.bundleFile(2).parent_path() == Made.directory() / "bundles");
  CHECK_THROWS_WITH(Made.candidate(3), has("no rank 3"));

  Session Second = createSession(Scratch / "out", Units, {});
  CHECK(Second.directory() != Made.directory());
  CHECK(Session(Scratch / "out").directory() == Second.directory());
}

TEST_CASE("manifests of kernel-harness load, and later formats do not") {
  ScratchDirectory Scratch;
  CHECK_THROWS_WITH(Session(Scratch.path()), has("not a review directory"));

  writeFile(Scratch / "targets.json",
            R"({"repo_root": "/linux", "candidate_count": 1, "top_n": 20,
                "candidates": [{"path": "fs/x.c", "score": 41}]})");
  Session Old(Scratch.path());
  CHECK(Old.manifest().Version == 0);
  CHECK(Old.candidate(1).target() == "fs/x.c");

  writeFile(Scratch / "targets.json", R"({"schema": "kreach.targets/3"})");
  CHECK_THROWS_WITH(Session(Scratch.path()), has("reads up to"));
  writeFile(Scratch / "targets.json",
            R"({"repo_root": "/linux", "candidates": [{"path": 3}]})");
  CHECK_THROWS_WITH(Session(Scratch.path()), has("\"path\" has the wrong"));
}
