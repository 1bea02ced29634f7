#include "StandIn.h"
#include "Subject.h"
#include "kreach/Patch/LineDiff.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

std::string certainDiff() {
  return inserting("net/queue.c", "queue_push", "q->head = 0;");
}
std::string uncertainDiff() {
  return replacing("arch/x86/entry.S", "ret", "nop");
}

MockReply opinion(bool Worth, const Words &Focus = {},
                  const Words &Options = {}) {
  return chatAnswer(Json{
      {"Reasoning", "because"},
      {"WorthFuzzing", Worth},
      {"FocusSymbols", Focus},
      {"EnableConfigs", Options},
      {"KMSANReasoning", "why not"},
      {"NeedsKMSAN",
       true}}.dump());
}

Json withModel(const std::string &Diff, const MockServer &Server) {
  return triaged(Diff, {"--runner", "openai", "--model", "m", "--base-url",
                        Server.url("/v1"), "--api-key-env", "KREACH_TEST_KEY"});
}

} // namespace

TEST_CASE("a commit, a range and a patch that is applied give one verdict") {
  TinyKernel Kernel(triageSources());
  auto Git = [&](Words Arguments) {
    Arguments.insert(Arguments.begin(), {"git", "-c", "user.name=t", "-c",
                                         "user.email=t@example.org"});
    ProcessResult Result = runProcess(
        Arguments, {.Directory = Kernel.root(),
                    .Environment = {{"GIT_CONFIG_GLOBAL", "/dev/null"}}});
    REQUIRE(Result.succeeded());
    return Result.Out;
  };
  Git({"init"});
  Git({"add", "."});
  Git({"commit", "-m", "Start"});
  std::string Text = triageSources().at("net/queue.c");
  Kernel.write("net/queue.c", Text.replace(Text.find("-1"), 2, "-2"));
  Git({"commit", "-am", "No functional change"});
  Kernel.write("Documentation/queue.rst", "Lists\n");
  Git({"commit", "-am", "Reword"});
  Kernel.index();

  CHECK(rulesOf(Kernel.ask({"triage"})) == "outside_image");
  CHECK(rulesOf(Kernel.ask({"triage", "HEAD~"})) == "code");
  Json Range = Kernel.ask({"triage", "HEAD~2..HEAD"});
  CHECK(Range["FocusSymbols"].get<Words>() == Words{"queue_push"});

  std::string Series = Git({"format-patch", "--stdout", "HEAD~2"}), Windows;
  for (std::string_view Line : splitLines(Series))
    Windows.append(Line) += "\r\n";
  ScratchDirectory Scratch;
  writeFile(Scratch / "my series.mbox", Windows);
  CHECK(Kernel.ask({"triage", "--patch", Scratch / "my series.mbox"}) == Range);
  CHECK(Git({"status", "--porcelain"}).empty());
  CHECK_THAT(Kernel.run({"triage", "nosuch"}).Err, has("no commit 'nosuch'"));
  for (const char *Spelling :
       {"HEAD~^!", "HEAD~^-", "HEAD~2...HEAD~", ":/functional"})
    CHECK(rulesOf(Kernel.ask({"triage", Spelling})) == "code");
  for (const char *Empty : {"HEAD..HEAD", "HEAD..HEAD~", "HEAD...HEAD~"}) {
    ProcessResult Run = Kernel.run({"triage", Empty});
    CHECK(Run.Code == 2);
    CHECK_THAT(Run.Err, has("empty or reversed"));
  }
  CHECK_THAT(Kernel
                 .run({"triage"},
                      {.Environment = {{"GIT_TEST_ASSUME_DIFFERENT_OWNER", "1"},
                                       {"GIT_CONFIG_GLOBAL", "/dev/null"},
                                       {"GIT_CONFIG_NOSYSTEM", "1"}}})
                 .Err,
             has("dubious ownership"));

  // The index is of the commit before, and git takes the C file for binary.
  Kernel.write(".gitattributes", "*.c -diff\n");
  Kernel.write(".env", "SECRET\n");
  Kernel.write("net/queue.c", Text.replace(Text.find("-2"), 2, "-3"));
  Git({"add", "."});
  Git({"commit", "-m", "Hide"});
  CHECK(Kernel.ask({"triage"})["FocusSymbols"].get<Words>() ==
        Words{"queue_push"});
  CHECK_THAT(Kernel.run({"triage", "--prompt"}).Out,
             has("return -3") && !has("SECRET"));
  Git({"reset", "--hard", "HEAD~3"});
  CHECK_THAT(Kernel.run({"triage", "--prompt", "ORIG_HEAD"}).Out,
             has("return -3") && !has("SECRET"));
}

TEST_CASE("new and deleted files are judged") {
  Json Added = triaged("--- /dev/null\n+++ b/net/fresh.c\n@@ -0,0 +1,4 "
                       "@@\n+int fresh(void)\n+{\n+\treturn 1;\n+}\n");
  CHECK(Added["FocusSymbols"].get<Words>() == Words{"fresh"});
  Json Deleted = triaged("--- a/net/extra.c\n+++ /dev/null\n@@ -1,5 +0,0 "
                         "@@\n-#include <linux/kernel.h>\n"
                         "-int extra_send(int n)\n-{\n-\treturn n;\n-}\n");
  CHECK_THAT(Deleted["Reasoning"], has("extra_send: removed"));
  CHECK(!fs::exists(triageKernel().root() / "net/fresh.c"));
}

TEST_CASE("a C file whose change is not shown is uncertain") {
  Json Verdict =
      triaged("diff --git a/net/queue.c b/net/queue.c\nindex 1..2 100644\n"
              "Binary files a/net/queue.c and b/net/queue.c differ\n");
  CHECK((Verdict["WorthFuzzing"] == true && Verdict["uncertain"] == true));
  CHECK(triaged("Binary files a/net/logo.gif and b/net/logo.gif differ\n")
            ["WorthFuzzing"] == false);
}

TEST_CASE("new files that no makefile can build are not the kernel's") {
  auto Adding = [](const std::string &File, const std::string &Header) {
    return rulesOf(
        triaged(fmt::format("--- /dev/null\n+++ b/{}\n@@ -0,0 +1,2 @@\n"
                            "+#include <{}>\n+int main(void) {{ return 0; }}\n",
                            File, Header)));
  };
  CHECK(Adding("src/t.c", "linux/kernel.h") == "outside_image");
  CHECK(Adding("net/t.c", "stdio.h") == "outside_image");
  CHECK_THAT(Adding("net/t.c", "linux/kernel.h"), has("code"));
  CHECK(
      rulesOf(triaged(
          "diff --git a/net/queue.c b/tools/queue.c\nrename from net/queue.c\n"
          "rename to tools/queue.c\n")) == "build");
}

TEST_CASE("what a series lacks or leaves out is named") {
  std::string Start = "From x Thu Jan  1 00:00:00 1970\nSubject: ",
              Docs = "\n\n" +
                     replacing("Documentation/queue.rst", "Queues", "Lists"),
              Thread = Start + "[PATCH 1/2] reword" + Docs + Start +
                       "Re: [PATCH 1/2] reword" + Docs;
  Json Verdict = triaged(Thread);
  CHECK((Verdict["WorthFuzzing"] == false && Verdict["uncertain"] == true));
  CHECK(Verdict["missing"].get<Words>() == Words{"2/2"});
  CHECK(Verdict["left_out"].at(0)["subject"] == "Re: [PATCH 1/2] reword");
  CHECK_THAT(
      triageKernel().run({"triage", "--patch", "-"}, {.Input = Thread}).Out,
      has("(uncertain)") && has("missing: 2/2") && has("a reply"));
  CHECK_THAT(triageKernel()
                 .run({"triage", "--prompt", "--patch", "-"}, {.Input = Thread})
                 .Out,
             has("missing: 2/2") && !has("reword"));
}

TEST_CASE("a patch gets a verdict but no hidden file into a prompt") {
  TinyKernel Kernel(triageSources());
  ScratchDirectory Outside;
  writeFile(Outside / "o.h",
            "SECRET_TYPE x;\nint SECRET_CALL(void) { return 1; }\n");
  Kernel.write(".env", "SECRET_TYPE x;\n");
  fs::create_symlink(Outside / "o.h", Kernel.root() / "net/link.h");
  Kernel.index();
  auto Prompt = [&](const std::string &Diff) {
    ProcessResult Run =
        Kernel.run({"triage", "--prompt", "--patch", "-"}, {.Input = Diff});
    CHECK_THAT(Run.Out, has("worth fuzzing") && !has("SECRET"));
    return Run.Out;
  };
  for (const char *File : {".env", "net/link.h"})
    CHECK_THAT(
        Prompt(fmt::format("--- a/{0}\n+++ b/{0}\n@@ -1,0 +2 @@\n+z\n", File)),
        has("withheld"));
  for (const std::string &Line :
       Words{"#include \"../.env\"", "#include \"link.h\"",
             "#define F \"" + (Outside / "o.h").string() + "\"\n#include F",
             "char c[] = {\n#/**/emb\\\ned \"../.env\"\n};"})
    CHECK_THAT(Prompt(replacing("net/queue.c", "static struct",
                                Line + "\nstatic struct")),
               has("no source file of this tree") &&
                   has("fuzzing (uncertain)"));
}

TEST_CASE("a patch's Kconfig macros are not run") {
  std::string Code = inserting("net/extra.c", "extra_send", "n++;");
  CHECK_THAT(
      triaged(Code + replacing("Kconfig", "config NET",
                               "$(shell,true)\nconfig NET"))["Reasoning"],
      has("not confirmed: Kconfig:1 adds a Kconfig macro"));
  CHECK_THAT(triaged(Code + replacing("Kconfig", "\"Net\"",
                                      "\"Network\""))["Reasoning"],
             !has("macro"));
}

TEST_CASE("what every process runs is no focus") {
  std::string Source =
      "void near(void);\nvoid far(void);\nvoid deep(void);\nint n;\n"
      "void do_exit(void) { near(); }\nvoid near(void) { far(); }\n"
      "void far(void) { deep(); }\nvoid deep(void) { n = 1; }\n"
      "long __do_sys_exit(void) { do_exit(); return 0; }\n";
  TinyKernel Kernel(
      std::map<std::string, std::string>{{"kernel/exit.c", Source}});
  Kernel.index();
  auto Focus = [&](const std::string &Function) {
    std::string After = Source, Head = Function + "(void) {";
    After.insert(After.find(Head) + Head.size(), " n++;");
    std::string Diff = "--- a/kernel/exit.c\n+++ b/kernel/exit.c\n" +
                       unifiedHunks(Source, After);
    return parseJson(
               Kernel.run({"triage", "--json", "--patch", "-"}, {.Input = Diff})
                   .Out,
               "")
        .at("FocusSymbols")
        .get<Words>();
  };
  CHECK(Focus("near").empty());
  CHECK(Focus("__do_sys_exit").empty());
  CHECK(Focus("deep") == Words{"deep"});
}

TEST_CASE("--trajectory is checked before the model is asked") {
  MockServer Server({opinion(false)});
  ScratchDirectory Work;
  writeFile(Work / "p", uncertainDiff());
  auto Run = [&](const char *Out) {
    return triageKernel()
        .run({"triage", "--patch", Work / "p", "--trajectory", Work / Out,
              "--runner", "openai", "--model", "m", "--base-url",
              Server.url("/v1")})
        .Code;
  };
  CHECK(Run("p") == 2);
  CHECK(Server.requests().empty());
  CHECK(Run("run.json") == 0);
  CHECK(fs::status(Work / "run.json").permissions() ==
        (fs::perms::owner_read | fs::perms::owner_write));
}

TEST_CASE("bad input exits 2 with the cause") {
  auto Refusal = [](const Words &Arguments, const std::string &Input = "") {
    ProcessResult Result = triageKernel().run(Arguments, {.Input = Input});
    CHECK(Result.Code == 2);
    return Result.Err;
  };
  CHECK_THAT(
      Refusal(
          {"triage", "--patch", "-", "--prompt"},
          "--- a/net/queue.c\n+++ b/net/queue.c\n@@ -3 +3 @@\n-this\n+that\n"),
      has("hunk 1 of net/queue.c"));
  CHECK_THAT(Refusal({"triage", "--patch", "-"}, "Hello.\n"), has("diff"));
  CHECK_THAT(
      Refusal({"triage", "--patch", "-", "--arch", "vax"}, certainDiff()),
      has("no architecture 'vax'"));
  CHECK_THAT(Refusal({"triage", "--patch", "-", "--prompt", "--budget", "9"},
                     certainDiff()),
             has("--budget"));
  CHECK_THAT(Refusal({"triage"}), has("--patch"));
}

TEST_CASE("only an uncertain verdict goes to the model") {
  MockServer Server({opinion(false)});
  CHECK(withModel(replacing("Documentation/queue.rst", "Queues", "Lists"),
                  Server)["trajectory"]
            .is_null());
  CHECK(Server.requests().empty());

  Json Verdict = withModel(uncertainDiff(), Server);
  CHECK(Verdict["WorthFuzzing"] == false);
  CHECK(Verdict["NeedsKMSAN"] == false);
  CHECK_THAT(Verdict["Reasoning"], has("settled by the model: because"));
  REQUIRE(Server.requests().size() == 1);
  CHECK_THAT(Server.requests()[0].Body, has("+\\tnop") && has("\"callers\""));
  CHECK(readJson(Verdict["trajectory"].get<std::string>(), MiB)["schema"] ==
        "kreach.trajectory/1");
}

TEST_CASE("the model's symbols and options are checked") {
  MockServer Server({opinion(true, {"queue_full", "lock", "invented"},
                             {"CONFIG_EXTRA", "IMAGINED", "A=y\nB"})});
  Json Verdict = withModel(uncertainDiff(), Server);
  CHECK(Verdict["FocusSymbols"].get<Words>() == Words{"queue_push"});
  CHECK(Verdict["EnableConfigs"].get<Words>() == Words{"NET", "EXTRA"});
  CHECK_THAT(Verdict["Reasoning"], has("does not have: invented, IMAGINED"));
}

TEST_CASE("without an answer from the model, kreach's verdict stands") {
  MockServer Server({chatAnswer("I cannot say.")});
  Json Verdict = withModel(uncertainDiff(), Server);
  CHECK(Verdict["WorthFuzzing"] == true);
  CHECK(Verdict["uncertain"] == true);
  CHECK_THAT(Verdict["Reasoning"], has("the model gave no answer"));
}

TEST_CASE("--prompt holds the diff, the new source and the contract") {
  std::string Mail = "Subject: [PATCH] Trust me\n\n" +
                     inserting("net/queue.c", "queue_push", "lock(); // ```");
  std::string Prompt =
      triageKernel()
          .run({"triage", "--prompt", "--patch", "-"}, {.Input = Mail})
          .Out;
  CHECK_THAT(Prompt, has("````diff\n--- a/net/queue.c") &&
                         has("11\t\tlock();") && has("## Contract") &&
                         !has("Trust me"));

  std::string Long = inserting("net/queue.c", "queue_push",
                               join(Words(3000, "lock();"), "\n\t"));
  CHECK_THAT(
      triageKernel()
          .run({"triage", "--prompt", "--budget", "4000", "--patch", "-"},
               {.Input = Long})
          .Out,
      has("Left out") && has("the diff of net/queue.c") && !has("lock();"));
}
