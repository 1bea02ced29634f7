// A review whose tree is edited, moved, copied or removed.
#include "Sample.h"

using namespace kreach;
using namespace kreach::test;

namespace {

void addLinesOnTop(const SampleReview &Sample) {
  Sample.edit("#include", std::string(8, '\n') + "#include");
}

Json firstResult(const SampleReview &Sample) {
  return parseJson(
      Sample.run({"report", "--format", "sarif", "--out", "-"}).Out,
      "the log")["runs"][0]["results"][0];
}

} // namespace

TEST_CASE("a prompt shows the function where it is") {
  SampleReview Sample;
  CHECK_THAT(Sample.run({"next"}).Out, has("the first bundle"));
  addLinesOnTop(Sample);
  CHECK_THAT(Sample.run({"next"}).Out, has("15\t\ttable[len] = 1;"));
  CHECK(Sample.text("bundles/01-net__demo.c.md") == "the first bundle\n");
}

TEST_CASE("a function that is gone gets no prompt") {
  SampleReview Sample;
  Sample.edit("demo_copy(int", "demo_store(int");
  Sample.edit("= demo_copy", "= demo_store");
  CHECK_THAT(Sample.run({"codex"}).Err, has("no longer in the tree"));
  CHECK_THAT(Sample.run({"next"}).Out, has("::demo_dispatch`"));
  CHECK_THAT(Sample.run({"status"}).Out, has("set_aside rank=1"));
}

TEST_CASE("an answer may cite the prompt's lines or the tree's") {
  SampleReview Sample;
  Sample.run({"next"});
  addLinesOnTop(Sample);
  Answer Said = trueAnswer();
  int Line = Said.Citations[0].Line = GENERATE(7, 15);
  CHECK_THAT(Sample.ingest(1, Said), has("supported=1") && !has("outdated"));
  Json Result = firstResult(Sample);
  Json &Region = Result["locations"][0]["physicalLocation"]["region"];
  CHECK(Region["startLine"] == Line);
  CHECK(Region["snippet"]["text"] == "\ttable[len] = 1; /* the store */");
  CHECK(Result["properties"]["tree"] == (Line == 7 ? "moved" : "same"));
}

TEST_CASE("a verdict on text that has changed does not settle its unit") {
  SampleReview Sample;
  Sample.run({"next"});
  Sample.edit("len] = 1", "len] = 2");
  auto Loop = [&] {
    writeFile(Sample.Directory / "codex_response.txt",
              "Verdict: not_cve_candidate");
    return Sample.run({"loop"}).Out;
  };
  CHECK_THAT(Loop(),
             has("outdated=1") && has("::demo_copy`") && has("len] = 2"));
  CHECK_THAT(Sample.run({"status"}).Out,
             has("completed=[]") && has("outdated rank=1"));
  CHECK_THAT(Loop(), !has("outdated") && has("::demo_dispatch`"));
  CHECK_THAT(Sample.run({"status"}).Out,
             has("completed=[1]") && !has("outdated"));

  Sample.edit("len] = 2", "len] = 3");
  CHECK_THAT(Sample.run({"status"}).Out, has("outdated rank=1"));
  CHECK(firstResult(Sample)["properties"]["rank"] == 1);
}

TEST_CASE("a report shows the text that was reviewed") {
  SampleReview Sample;
  Sample.ingest(1, trueAnswer());
  std::string State;
  SECTION("moved") {
    addLinesOnTop(Sample);
    State = "moved";
  }
  SECTION("changed") {
    Sample.edit("table[len] = 1;", "\n\n");
    State = "changed";
  }
  SECTION("without the index") {
    fs::remove_all(Sample.Kernel.root() / ".kreach");
    CHECK_THAT(Sample.run({"next"}).Err, has("kreach index"));
    State = "same";
  }
  SECTION("without the tree") {
    fs::remove_all(Sample.Kernel.root());
    State = "unknown";
  }
  Json Unit = Sample.page()["units"][0];
  CHECK(Unit["source"][0] == Json{4, "static int demo_copy(int len)"});
  CHECK(Unit["verdicts"][0]["places"][0]["text"] == Unit["source"][3][1]);
  CHECK(Unit["tree"]["state"] == State);
  CHECK(Unit["verdicts"][0]["outdated"] == (State == "changed"));
  CHECK_THAT(Sample.run({"status"}).Out, has("supported=1"));
  CHECK(Sample.run({"inspect"}).succeeded());
}

TEST_CASE("a review that kept no files shows the lines of its prompts") {
  SampleReview Sample;
  writeFile(Sample.Directory / "bundles/01-net__demo.c.md",
            Sample.Kernel.run({"prompt", "demo_copy"}).Out);
  Json Units = readJson(Sample.Directory / "targets.json", MiB);
  Units["origin"].erase("index_digest");
  for (Json &Unit : Units["candidates"])
    Unit.erase("source_digest");
  writeFile(Sample.Directory / "targets.json", dumpJson(Units));
  addLinesOnTop(Sample);

  Json Page = Sample.page();
  CHECK(Page["units"][0]["source"][0] ==
        Json{4, "static int demo_copy(int len)"});
  CHECK(Page["units"][0]["tree"]["line"] == 12);
  CHECK(Page["units"][1]["source"][0] ==
        Json{22, "int demo_dispatch(int len)"});
  CHECK(Page["units"][1]["source_kept"] == false);
  CHECK_THAT(Sample.ingest(1, trueAnswer()), has("supported=1"));
}

TEST_CASE("an index of another kernel is refused, and a copy's is not") {
  SampleReview Sample;
  std::map<std::string, std::string> Files = sampleFiles();
  std::string Cause;
  SECTION("a copy") {}
  SECTION("other files") {
    Files["fs/more.c"] = "int more;\n";
    Cause = "builds other files";
  }
  SECTION("other code") {
    std::string &Text = Files["net/demo.c"];
    Text.replace(Text.find("= 1;"), 4, "= 2;");
    Cause = "demo_copy differs";
  }
  SECTION("other functions, with the review's own tree gone") {
    Files["net/demo.c"] = "int demo_copy(void) { return 0; }\n";
    fs::remove_all(Sample.Kernel.root());
    Cause = "most of the review's units";
  }
  TinyKernel Other(Files);
  Other.index();
  for (const char *Command : {"next", "report", "loop"}) {
    ProcessResult Run = Other.run({Command, Sample.Directory});
    CHECK(Run.Code == (Cause.empty() ? 0 : 2));
    CHECK_THAT(Run.Err, has(Cause));
  }
}
