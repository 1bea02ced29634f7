#include "Sample.h"
#include "kreach/History/SyzbotCache.h"
#include "kreach/Review/GitState.h"

using namespace kreach;
using namespace kreach::test;

TEST_CASE("a verdict goes to the first bucket that fits") {
  TinyKernel Kernel(sampleFiles());
  Answer Said = trueAnswer();
  std::vector<SyzbotBug> Bugs;
  auto Reason = [&] {
    Provenance Origin = classify(Said, Said.Target, Kernel.root(), Bugs);
    return fmt::format("{} {}", nameOf(Origin.Sorted), Origin.Reason);
  };
  CHECK(Reason() == "provenance_unknown repo_not_git");
  commitAll(Kernel.root());
  CHECK(Reason() == "new_candidate no_known_reference_detected");

  SECTION("a weak verdict") {
    Said.Judged = Verdict::LatentBug;
    CHECK(Reason() == "non_finding verdict_not_strong");
  }
  SECTION("local changes") {
    Said.References = {{"CVE-2024-1234", true}};
    Kernel.write("net/new file.c", "");
    CHECK(Reason() == "dirty_tree_suspect repo_dirty");
    Kernel.write("net/demo.c", "");
    CHECK(Reason() == "dirty_tree_suspect target_file_dirty");
  }
  SECTION("syzbot, though the answer is silent") {
    Bugs = {{.Title = "WARNING in demo_copy_all"},
            {.Title = "WARNING in demo_copy", .Status = "fixed"}};
    CHECK_THAT(Reason(), has("new_candidate"));
    Bugs.push_back({.Title = "KASAN: out-of-bounds Write in demo_copy (2)"});
    CHECK(Reason() == "known_issue open_syzbot_report");
  }
  SECTION("the answer's references") {
    Said.References = {{"CVE-2024-1234", false}, {"0123456789ab", true}};
    CHECK_THAT(Reason(), has("new_candidate"));
    Said.References.push_back({readGitHead(Kernel.root()).substr(0, 12), true});
    CHECK(Reason() == "known_issue answer_names_known_issue");
  }
}

TEST_CASE("a tree is in git only if git tracks it") {
  ScratchDirectory Outer;
  writeFile(Outer / "tracked/a.c", "a");
  commitAll(Outer.path());
  writeFile(Outer / "unpacked/a.c", "a");
  CHECK_FALSE(readGitState(Outer / "unpacked").IsGit);
  CHECK_FALSE(readGitState(Outer / "tracked").dirty());
  writeFile(Outer / "tracked/a.c", "b");
  CHECK(readGitState(Outer / "tracked").DirtyFiles ==
        std::vector<std::string>{"a.c"});
}
