#include "StandIn.h"
#include "Subject.h"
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

TEST_CASE("bad input exits 2 with the cause") {
  auto Refusal = [](const Words &Arguments, const std::string &Input = "") {
    ProcessResult Result = triageKernel().run(Arguments, {.Input = Input});
    CHECK(Result.Code == 2);
    return Result.Err;
  };
  CHECK_THAT(
      Refusal(
          {"triage", "--patch", "-"},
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
