// The repair loop, against a model whose answers are scripted.
#include "FooKernel.h"
#include "StandIn.h"

namespace kreach::test {
namespace {

std::string draftAnswer(const std::string &Old, const std::string &New,
                        const std::string &File = "net/foo/dev.c") {
  return dumpJson(
      {{"subject", "foo: forget\nthe peer"},
       {"message", "It dangles.\n\nSigned-off-by: A <a@x>\nTested-by: A <a@x>"},
       {"edits", Json::array({{{"file", File}, {"old", Old}, {"new", New}}})}});
}

const std::string FreesPeer = "\tkfree(f->peer);\n";
const std::string GoodDraft =
    draftAnswer(FreesPeer, FreesPeer + "\tf->peer = 0;\n");
const std::string Acceptance = R"({"accept": true, "objections": []})";

TEST_CASE("a draft is revised until it applies, compiles and passes review") {
  MockServer Llm(
      {chatAnswer(draftAnswer("no such line", "")),
       chatAnswer(draftAnswer(FreesPeer, "\tkfree(f->pear);\n")),
       chatAnswer(draftAnswer(FreesPeer, "")),
       chatAnswer(R"({"accept": false, "objections": ["Now it leaks."]})"),
       chatAnswer(GoodDraft), chatAnswer(Acceptance)});
  ScratchDirectory Out;
  std::string Before = readFile(fooKernel().root() / "net/foo/dev.c", MiB);
  Json Repair = adviseFoo({"--runner", "openai", "--model", "m", "--base-url",
                           Llm.url("/v1"), "--rounds", "9", "--out",
                           Out / "p"})["repair"];
  CHECK(column(Repair["rounds"], "outcome") ==
        "does-not-apply does-not-compile objections accepted");
  std::vector<MockRequest> Asked = Llm.requests();
  REQUIRE(Asked.size() == 6);
  CHECK_THAT(Asked[0].Body, has("\"callers\"") && !has("\"advise\""));
  CHECK_THAT(Asked[2].Body, has("no member named 'pear'"));
  CHECK_THAT(Asked[4].Body, has("Now it leaks."));

  CHECK_THAT(readFile(Out / "p", MiB),
             has("Subject: [PATCH] UNTESTED: foo: forget the peer\n") &&
                 has("+\tf->peer = 0;") && !has("-by: A"));
  CHECK(runProcess({"git", "apply", "--check", Out / "p"},
                   {.Directory = fooKernel().root()})
            .succeeded());
  CHECK(readFile(fooKernel().root() / "net/foo/dev.c", MiB) == Before);
}

TEST_CASE("a history can be added to while the model drafts") {
  ScratchDirectory Out;
  fs::copy_file(fooHistory(), Out / "history.db");
  writeFile(Out / "bugs/new.json",
            dumpJson({{"id", std::string(40, 'e')}, {"title", "BUG in bar"}}));
  std::optional<ProcessResult> Import;
  {
    MockServer Llm([&](const MockRequest &) {
      if (Import)
        return chatAnswer(Acceptance);
      Import = runKreach(
          {"history", "import", Out / "bugs", "--history", Out / "history.db"},
          {.Timeout = std::chrono::seconds(20)});
      return chatAnswer(GoodDraft);
    });
    adviseFoo({"--history", Out / "history.db", "--runner", "openai",
               "--base-url", Llm.url("/v1"), "--out", Out / "p"});
  }
  CHECK(Import.value().succeeded());
  CHECK(readFile(Out / "history.db", 64 * MiB) !=
        readFile(fooHistory(), 64 * MiB));
}

TEST_CASE("the rounds are bounded, and edits stay inside the tree") {
  std::string Outside = savedInput("outside.h", "int mine;\n");
  MockServer Llm(
      {chatAnswer(draftAnswer("int mine;", "", Outside)),
       chatAnswer(draftAnswer(FreesPeer, "#include \"" + Outside + "\"\n"))});
  ScratchDirectory Out;
  ProcessResult Run =
      runOnFoo({"advise", "--report", "-", "--runner", "openai", "--model", "m",
                "--base-url", Llm.url("/v1"), "--out", Out / "p"},
               {.Input = SampleReport});
  CHECK(Run.Code == 1);
  CHECK_THAT(Run.Out,
             has("no .c or .h file of this tree") && has("not allowed"));
  CHECK(Llm.requests().size() == 3);
  CHECK_FALSE(fs::exists(Out / "p"));
  CHECK(readFile(Outside, KiB) == "int mine;\n");
}

TEST_CASE("no edit goes through a link") {
  fs::path Link = fooKernel().root() / "net/foo/link.h";
  for (const std::string &Target :
       {savedInput("linked.h", FreesPeer), std::string("dev.c")}) {
    fs::create_symlink(Target, Link);
    MockServer Llm({chatAnswer(draftAnswer(FreesPeer, "", "net/foo/link.h"))});
    ScratchDirectory Out;
    ProcessResult Run = runOnFoo(
        {"advise", "--report", "-", "--runner", "openai", "--model", "m",
         "--base-url", Llm.url("/v1"), "--rounds", "1", "--out", Out / "p"},
        {.Input = SampleReport});
    fs::remove(Link);
    CHECK_THAT(Run.Out, has("through no link"));
    CHECK_FALSE(fs::exists(Out / "p"));
  }
}

TEST_CASE(
    "--out is checked first, and the history is closed while a model works") {
  ScratchDirectory Work;
  fs::copy_file(fooHistory(), Work / "h.db");
  writeFile(Work / "draft", codexEvents(GoodDraft));
  // Lists the open files of each process above it.
  fs::path Codex = writeScript(
      Work / "codex",
      "p=$PPID; for up in 1 2 3; do ls -l /proc/$p/fd; p=$(sed -n "
      "'s/^PPid:\\s*//p' /proc/$p/status); done "
      ">>\"$(dirname \"$0\")/open\" 2>&1\ncat \"$(dirname \"$0\")/draft\"");
  auto Run = [&](const char *Out) {
    return runOnFoo({"advise", "--report", "-", "--history", Work / "h.db",
                     "--runner", "codex", "--runner-program", Codex, "--out",
                     Work / Out},
                    {.Input = SampleReport})
        .Code;
  };
  CHECK(Run("h.db") == 2);
  CHECK_FALSE(fs::exists(Work / "open"));
  CHECK(Run("fix.patch") == 0);
  CHECK_THAT(readFile(Work / "open", MiB), has("pipe:") && !has("h.db"));
}

TEST_CASE(
    "a patch is kept when its review fails, and replaces no earlier one") {
  ScratchDirectory Work;
  writeFile(Work / "draft", codexEvents(GoodDraft));
  writeFile(Work / "artifacts/fixes/untested-1.patch", "earlier");
  fs::path Codex =
      writeScript(Work / "codex", "grep -q 'review this patch' && exit 3\n"
                                  "cat \"$(dirname \"$0\")/draft\"");
  Json Repair = adviseFoo({"--runner", "codex", "--runner-program", Codex},
                          {.Directory = Work.path()})["repair"];
  CHECK(column(Repair["rounds"], "outcome") == "unreviewed");
  CHECK(Repair["accepted"] == false);
  CHECK(Repair["patch"] == "artifacts/fixes/untested-2.patch");
  CHECK_THAT(readFile(Work / "artifacts/fixes/untested-2.patch", MiB),
             has("untested at run time"));
}

} // namespace
} // namespace kreach::test
