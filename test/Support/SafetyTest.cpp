// Nothing leaks, nothing is lost, and nothing is left behind.
#include "Testing.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Git.h"
#include "kreach/Support/Output.h"
#include "kreach/Support/VisibleTree.h"
#include <csignal>
#include <thread>

namespace kreach::test {
namespace {

int modeOf(const fs::path &Path) { return int(fs::status(Path).permissions()); }

std::string shell(const std::string &Script, const fs::path &Directory) {
  ProcessResult Run = runProcess({"sh", "-ec", Script}, {Directory});
  INFO(Run.Err);
  REQUIRE(Run.succeeded());
  return Run.Out;
}

} // namespace

TEST_CASE("the user's data is private, and a rewrite keeps a file's mode") {
  ScratchDirectory Dir;
  fs::permissions(Dir.path(), fs::perms(0755));
  writeFile(Dir / "new/state", "x");
  CHECK(modeOf(Dir / "new") == 0700);
  CHECK(modeOf(Dir / "new/state") == 0600);
  writeFile(Dir / "new/more/log", "x", Durability::Cache);
  CHECK(modeOf(Dir / "new/more/log") == 0600);

  int Mode = GENERATE(0600, 0640, 0666);
  writeFile(Dir / "kept", "x", Durability::Cache);
  fs::permissions(Dir / "kept", fs::perms(Mode));
  writeFile(Dir / "kept", "y", GENERATE(Durability::Cache, Durability::Synced));
  CHECK(modeOf(Dir / "kept") == Mode);
}

TEST_CASE("writers of one file leave one whole version and nothing else") {
  ScratchDirectory Dir;
  fs::path File = Dir / std::string(255, 'n');
  {
    std::vector<std::jthread> Writers;
    for (char Fill : {'a', 'b', 'c'})
      Writers.emplace_back([&, Fill] {
        for (int Round = 0; Round < 50; ++Round)
          writeFile(File, std::string(9000, Fill), Durability::Cache);
      });
  }
  std::string Text = readFile(File, MiB);
  CHECK(Text == std::string(9000, Text.at(0)));
  CHECK(std::distance(fs::directory_iterator(Dir.path()), {}) == 1);
}

TEST_CASE("compressed input reads as plain input does, within the limit") {
  ScratchDirectory Dir;
  std::string Packer = GENERATE("cat", "gzip", "xz", "zstd");
  shell("seq 20000 | tee plain | " + Packer + " > packed", Dir.path());
  std::string Plain = readFile(Dir / "plain", MiB);
  CHECK(readInput(Dir / "packed", MiB) == Plain);
  CHECK_THROWS_WITH(readInput(Dir / "packed", Plain.size() - 1), has("limit"));
  std::string Packed = readFile(Dir / "packed", MiB);
  if (Packer != "cat")
    CHECK_THROWS_WITH(unpack(Packed.substr(0, Packed.size() / 2), MiB, "f"),
                      has("cut short"));
  CHECK(unpack("", MiB, "f").empty());
}

TEST_CASE("an output replaces an old output, and nothing of value") {
  ScratchDirectory Dir;
  writeFile(Dir / "h.db", std::string("SQLite format 3\0", 16));
  writeFile(Dir / "bugs", R"({ "schema": "kreach.syzbot-cache/1"})");
  for (const char *Name : {"r/targets.json", "r/SESSION.md", "input", "a.c"})
    writeFile(Dir / Name, "x");
  fs::create_symlink("h.db", Dir / "link");
  readFile(Dir / "input", MiB);
  for (const char *Name : {"h.db", "link", "bugs", "input", "a.c", "r",
                           "r/review_state.json", "r/responses/one.txt"})
    CHECK_THROWS_AS(writeOutput(Dir / Name, "new"), InputError);
  writeOutput(Dir / "r/report.html", "old");
  writeOutput(Dir / "r/report.html", "new");
  CHECK(readFile(Dir / "r/report.html", MiB) == "new");
}

TEST_CASE("a model sees source, and nothing hidden or outside") {
  ScratchDirectory Dir;
  shell("mkdir -p tree/net tree/.git module other; cd tree; "
        "touch net/a.c .env key.pem AGENTS.md .git/b.c ../module/m.c "
        "../other/o.c; ln -s ../../other/o.c net/out.c; ln -s ../.env net/e.c; "
        "ln -s ../other up; ln -s ../../other/later.c net/later.c",
        Dir.path());
  VisibleTree Tree(Dir / "tree", {Dir / "tree", Dir / "module"});
  CHECK(Tree.find("net/a.c"));
  CHECK(Tree.find("../module/m.c"));
  CHECK(Tree.allows("net/new/made_by_a_patch.c"));
  for (const char *Path :
       {".env", "key.pem", "AGENTS.md", ".git/b.c", "../other/o.c", "net/out.c",
        "net/e.c", "up/o.c", "up/new.c", "none/../up/o.c", "net/later.c"}) {
    INFO(Path);
    CHECK_FALSE(Tree.allows(Path));
    CHECK_FALSE(Tree.find(Path));
  }
}

TEST_CASE("no command of a tree's git config runs") {
  ScratchDirectory Dir;
  shell("git init -q tree; cd tree; echo 1 > a.c; git add a.c; "
        "git -c user.name=t -c user.email=t@example.org commit -qm one; "
        "echo '* filter=a=b diff=d' > .gitattributes; echo 2 > a.c; "
        "for key in filter.a=b.clean core.fsmonitor diff.d.textconv "
        "diff.external; do git config $key 'touch ../ran; cat'; done; "
        "git config filter.a=b.required true",
        Dir.path());
  CHECK_THAT(runGit(Dir / "tree", {"status", "--porcelain"}).Out, has("M a.c"));
  CHECK_THAT(runGit(Dir / "tree", {"diff"}).Out, has("+2"));
  CHECK_THAT(runGit(Dir / "tree", {"log", "-p"}).Out, has("+1"));
  CHECK_FALSE(fs::exists(Dir / "ran"));
  runProcess({"git", "status"}, {Dir / "tree"});
  CHECK(fs::exists(Dir / "ran"));
}

TEST_CASE("a child's descendants end with it, even in another session") {
  ScratchDirectory Dir;
  std::string Id = shell("setsid sh -c 'echo $$ > id; exec sleep 600' & "
                         "until test -s id; do sleep 0.01; done; cat id",
                         Dir.path());
  CHECK(kill(std::stoi(Id), 0) != 0);
}

TEST_CASE("a dead process's scratch directory is cleared, and no other") {
  ScratchDirectory Parent;
  writeFile(Parent / "kreach-scratch-dead00/file", "x");
  writeFile(Parent / "kreach-source/file", "x");
  ScratchDirectory First(Parent.path()), Second(Parent.path());
  CHECK_FALSE(fs::exists(Parent / "kreach-scratch-dead00"));
  CHECK(fs::exists(Parent / "kreach-source/file"));
  CHECK(fs::exists(First.path()));
}

} // namespace kreach::test
