// The files that the history's and syzbot's commands read and write.
#include "CrashSamples.h"
#include "MockServer.h"
#include "Testing.h"
#include "kreach/History/History.h"
#include "kreach/Support/Git.h"

namespace kreach::test {
namespace {

struct OneBug {
  ScratchDirectory Scratch;
  fs::path Bug = Scratch / "bug.json", Past = Scratch / "new/h.db";
  std::string Text = R"({"id": "ab", "title": "WARNING in f\nforged=1",
                         "x-subsystems": ["net\nforged=1"]})";

  OneBug() { writeFile(Bug, Text); }
  ProcessResult history(std::vector<std::string> Arguments,
                        ProcessOptions Options = {}) const {
    Arguments.insert(Arguments.begin(), {"history", "--history", Past});
    Options.Directory = Scratch.path();
    return runKreach(Arguments, Options);
  }
};

TEST_CASE("a history, a cache and what is made of them are private") {
  OneBug Given;
  Given.history({"import", Given.Bug});
  Given.history({"stats", "--html", "h.html"});
  Given.history({"export", "--out", "corpus"});
  runKreach({"syzbot-fetch", Given.Bug, "--out", Given.Scratch / "c.json"});
  for (const char *Name :
       {"new", "new/h.db", "h.html", "corpus/test.jsonl", "c.json"})
    CHECK((fs::status(Given.Scratch / Name).permissions() &
           ~fs::perms::owner_all) == fs::perms::none);
}

TEST_CASE("no output replaces a history, and - is standard output") {
  OneBug Given;
  Given.history({"import", Given.Bug});
  std::string Before = readFile(Given.Past, MiB);
  fs::create_hard_link(Given.Past, Given.Scratch / "test.jsonl");
  CHECK(Given.history({"stats", "--html", Given.Past}).Code == 2);
  CHECK(Given.history({"export", "--out", Given.Past}).Code == 2);
  CHECK(Given.history({"export", "--out", "."}).Code == 2);
  CHECK_FALSE(fs::exists(Given.Scratch / "train.jsonl"));
  CHECK(runKreach({"syzbot-fetch", Given.Bug, "--out", Given.Past}).Code == 2);
  CHECK((readFile(Given.Past, MiB) == Before));

  CHECK_THAT(Given.history({"stats", "--html", "-"}).Out,
             has("default-src") && !has("charts="));
  CHECK_THAT(Given.history({"export", "--format=lifecycles", "--out=-"}).Out,
             has("kreach.lifecycle/1"));
  CHECK_FALSE(fs::exists(Given.Scratch / "-"));
}

TEST_CASE("input may be piped or compressed, and its titles stay on one line") {
  OneBug Given;
  std::string Cache = runKreach({"syzbot-fetch", "-", "--out", "-"},
                                {.Input = gzipped(Given.Text)})
                          .Out;
  CHECK_THAT(runKreach({"syzbot-stats", "-"}, {.Input = gzipped(Cache)}).Out,
             has("1  net forged=1"));

  CHECK_THAT(Given
                 .history({"import", "-"},
                          {.Input = gzipped(R"({"id": "c", "title": "one"})"
                                            "\r\n"
                                            R"({"id": "d", "title": "two"})")})
                 .Out,
             has("added 2 bugs"));
  writeFile(Given.Scratch / "in/a.json.gz", gzipped(Given.Text));
  writeFile(Given.Scratch / "in/a.report.txt.gz", gzipped(SampleReport));
  CHECK_THAT(Given.history({"import", "in"}).Out, has("skipped 0"));
  SyzbotBug Bug = History(Given.Past).find("ab").value().Bug;
  CHECK(Bug.Title == "WARNING in f forged=1");
  CHECK(Bug.GuiltyFile == "net/foo/out.c");
  CHECK_THAT(runKreach({"syzbot-fetch", Given.Scratch / "in", "--out=-"}).Out,
             has("\"bug_count\": 1") && has("net/foo/out.c"));
}

TEST_CASE("a git tree of another owner is named as such") {
  OneBug Given;
  fs::create_directory(Given.Scratch / "tree");
  REQUIRE(runGit(Given.Scratch / "tree", {"init"}).succeeded());
  ProcessResult Refused =
      Given.history({"import", "tree"},
                    {.Environment = {{"GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"},
                                     {"GIT_CONFIG_GLOBAL", "/dev/null"},
                                     {"GIT_CONFIG_NOSYSTEM", "1"}}});
  CHECK(Refused.Code == 2);
  CHECK_THAT(Refused.Err, has("dubious ownership") && has("safe.directory"));
}

} // namespace
} // namespace kreach::test
