#include "Schemas.h"
#include "TinyKernel.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

using Names = std::vector<std::string>;

/// A function of four lines, whose third uses what its second frees.
std::string faulty(const std::string &Name) {
  return "long " + Name +
         "(struct box *b) {\n  kfree(b);\n  return b->size;\n}\n";
}

const std::string Preamble = "#include <api.h>\n";
const std::string RingSource =
    Preamble + faulty("ring_admin") + faulty("ring_drop") +
    R"(long __x64_sys_ring(struct box *b, int admin) {
  if (!admin)
    return ring_drop(b);
  return capable(21) ? ring_admin(b) : -1;
}
)";

class FaultyKernel : public TinyKernel {
public:
  FaultyKernel()
      : TinyKernel({{"include/api.h", "struct box { long size; };\n"
                                      "void kfree(const void *);\n"
                                      "int capable(int);\n"},
                    {"fs/disk/disk.c", Preamble + faulty("disk_drop")},
                    {"fs/diskette/sound.c",
                     Preamble + "void sound(struct box *b) { kfree(b); }\n"},
                    {"net/ring/ring.c", RingSource}}) {
    index();
  }

  /// Runs `kreach warnings` in a directory of the user's own.
  ProcessResult warnings(Names Arguments) const {
    Arguments.insert(Arguments.begin(), "warnings");
    return run(Arguments, {.Directory = Home.path()});
  }
  Json list(Names Arguments = {}) const {
    Arguments.emplace_back("--json");
    ProcessResult Run = warnings(Arguments);
    INFO(Run.Err);
    REQUIRE(Run.succeeded());
    return validated("warnings", Run.Out)["warnings"];
  }
  Names functions(const Names &Arguments = {}) const {
    Names Found;
    for (const Json &One : list(Arguments))
      Found.push_back(One["function"]);
    return Found;
  }
  void refuses(const Names &Arguments, const std::string &Cause) const {
    ProcessResult Run = warnings(Arguments);
    CHECK(Run.Code == 2);
    CHECK_THAT(Run.Err, has(Cause));
  }

  ScratchDirectory Home;
};

} // namespace

TEST_CASE("warnings come in the order of who can reach them") {
  FaultyKernel Kernel;
  CHECK(Kernel.functions() == Names{"ring_drop", "ring_admin", "disk_drop"});
  CHECK(Kernel.list()[1]["needs"] == "root");
  CHECK_THAT(Kernel.warnings({"--limit", "1"}).Out,
             has("net/ring/ring.c:8: use-after-free in ring_drop") &&
                 has("access: local (user)") && has("line 7: kfree frees b") &&
                 has("The first 1 of 3 warnings.") && !has("ring_admin"));
  CHECK(Kernel.functions({"--detector", "short-read"}).empty());
  Kernel.refuses({"--detector", "free"}, "use-after-free");

  std::string Lines = Kernel.run({"export", "signals"}).Out;
  REQUIRE(!Lines.empty());
  for (std::string_view Line : splitLines(Lines)) {
    Json Hit = parseJson(Line, "a signal");
    CHECK(Hit["warning"] == (Hit["name"] == "use-after-free"));
  }
}

TEST_CASE("one function does not fill the top of the list") {
  FaultyKernel Kernel;
  Kernel.write("fs/disk/disk.c",
               Preamble +
                   "long twice(struct box *a, struct box *b) {\n"
                   "kfree(a); kfree(b);\nreturn a->size +\nb->size; }\n" +
                   faulty("once"));
  CHECK(Kernel.functions({"--in", "fs"}) == Names{"twice", "once", "twice"});
}

TEST_CASE("--in takes a directory or a file, however it is spelt") {
  FaultyKernel Kernel;
  for (const std::string &Path :
       Names{"fs", "./fs/disk/", "fs/disk/disk.c", Kernel.root() / "fs/disk"})
    CHECK(Kernel.functions({"--in", Path}) == Names{"disk_drop"});
  CHECK(Kernel.functions({"--in", "fs/diskette"}).empty());
  for (const Names &Whole :
       {Names{"--in", "fs", "--in", "net"}, Names{"--in", "fs", "--in", "."},
        Names{"--in", Kernel.root()}})
    CHECK(Kernel.functions(Whole).size() == 3);
  for (const char *Path : {"fs/dis", "sound", "/", ".."})
    Kernel.refuses({"--in", Path}, "no file in " + std::string(Path));

  for (const char *What :
       {"functions", "calls", "commands", "signals", "ranking"})
    CHECK_THAT(Kernel.run({"export", What, "--in", "fs/disk"}).Out,
               has("fs/disk/disk.c") && !has("ring.c") && !has("sound.c"));
  CHECK_THAT(Kernel.run({"export", "entries", "--in", "net"}).Out, has("ring"));
  CHECK(Kernel.run({"export", "entries", "--in", "fs"}).Out == "");
  CHECK_THAT(
      Kernel.run({"scan", "--in", "fs/disk", "--out", Kernel.Home.path()}).Out,
      has("disk_drop") && !has("ring_drop") &&
          has("points: it has 1 warning (use-after-free at line 4)"));
}

TEST_CASE("a dismissal follows its line, and ends when the line changes") {
  FaultyKernel Kernel;
  std::string Id = Kernel.list()[0]["id"];
  Kernel.refuses({"--dismiss", Id}, "--reason");
  Kernel.refuses({"--dismiss", "net/ring/ring.c:7", "--reason", "x"},
                 "no warning");
  CHECK(fs::is_empty(Kernel.Home.path()));

  CHECK_THAT(Kernel.warnings({"--dismiss", Id, "--reason", "a\x1b[2Jb"}).Out,
             has("Dismissed " + Id));
  validated("dismissals",
            readFile(Kernel.Home / "kreach-dismissals.json", MiB));
  CHECK(Kernel.functions() == Names{"ring_admin", "disk_drop"});
  CHECK_THAT(Kernel.warnings({}).Out, has("2 warnings; 1 more dismissed"));
  CHECK_THAT(Kernel.warnings({"--all"}).Out,
             has("dismissed: a") && !has("\x1b"));
  Kernel.refuses({"--out", "kreach-dismissals.json"}, "will not overwrite");

  std::string Moved = "\n\n" + RingSource;
  Moved.replace(Moved.rfind("  return b->size"), 9, "\treturn  ");
  Kernel.write("net/ring/ring.c", Moved);
  CHECK(Kernel.functions() == Names{"ring_admin", "disk_drop"});

  CHECK(Kernel.warnings({"--restore", "net/ring/ring.c:10"}).succeeded());
  Kernel.refuses({"--restore", Id}, "is not dismissed");
  CHECK(Kernel.functions().size() == 3);

  Kernel.warnings({"--dismiss", "net/ring/ring.c:10", "--reason", "again"});
  CHECK(Kernel.functions().size() == 2);
  Kernel.write("net/ring/ring.c",
               Moved.replace(Moved.rfind("b->size"), 7, "b->size + 1"));
  CHECK(Kernel.functions().size() == 3);
  CHECK_THAT(Kernel.warnings({"--restore", Id}).Out, has("0 dismissals"));
}

TEST_CASE("a dismissal does not pass to a line that looks the same") {
  FaultyKernel Kernel;
  auto Write = [&](const std::string &First) {
    Kernel.write("fs/disk/disk.c",
                 Preamble + "long twice(struct box *b, int n) {\n if (n) {\n" +
                     First + "\nreturn b->size;\n}\n" +
                     "kfree(b);\nreturn b->size;\n}\n");
  };
  Write("kfree(b);");
  Kernel.warnings({"--dismiss", "fs/disk/disk.c:5", "--reason", "n is 0"});
  Write("");
  Json Left = Kernel.list({"--in", "fs"});
  REQUIRE(Left.size() == 1);
  CHECK(Left[0]["line"] == 8);
}

TEST_CASE("dismissals open however they were saved, or are refused") {
  FaultyKernel Kernel;
  fs::path File = Kernel.Home / "my file.json";
  Kernel.refuses({"--dismissals", File}, "my file.json");

  std::string Plain =
      readFile(projectRoot() / "test/Warnings/dismissals-1.json", MiB);
  std::string Windows = "\xEF\xBB\xBF", Wide = "\xFF\xFE";
  for (char One : Plain) {
    Windows += One == '\n' ? "\r\n" : std::string(1, One);
    (Wide += One) += '\0';
  }
  for (const std::string &Text : {Plain, Windows, Wide}) {
    writeFile(File, Text);
    CHECK(Kernel.functions({"--dismissals", File}) ==
          Names{"ring_drop", "ring_admin"});
  }

  auto With = [&](const std::string &Old, const std::string &New) {
    return std::string(Plain).replace(Plain.find(Old), Old.size(), New);
  };
  for (const auto &[Text, Cause] :
       {std::pair{With("dismissals/1", "dismissals/2"), "later kreach"},
        {With("\"code\"", "\"cod\""), "item 1"},
        {With(": 1,", ": -1,"), "occurrence"},
        {With("Nothing calls it", " "), "reason"},
        {"<<<<<<< HEAD\n" + Plain, "my file.json"}}) {
    writeFile(File, Text);
    Kernel.refuses({"--dismissals", File, "--dismiss", "net/ring/ring.c:8",
                    "--reason", "x"},
                   Cause);
    CHECK(readFile(File, MiB) == Text);
  }
}

TEST_CASE("--since leaves out what an earlier build had") {
  FaultyKernel Before, After;
  Before.warnings({"--out", After.Home / "before.json"});
  // One function moves down, one moves to another file, and one is new.
  After.write("net/ring/ring.c", "\n" + RingSource);
  After.write("fs/diskette/sound.c", Preamble + faulty("disk_drop"));
  After.write("fs/disk/disk.c", Preamble + faulty("disk_new"));
  for (const fs::path &Earlier :
       {Before.root(), Before.root() / ".kreach", After.Home / "before.json"})
    CHECK(After.functions({"--since", Earlier}) == Names{"disk_new"});
  CHECK_THAT(After.warnings({"--since", Before.root()}).Out,
             has("1 warning; 3 more in the earlier build"));

  Before.warnings({"--limit", "1", "--out", After.Home / "short.json"});
  CHECK_THAT(After.warnings({"--since", "short.json"}).Err, has("--limit"));
  After.refuses({"--since", "nowhere"}, "does not exist");
  After.refuses({"--since", After.Home.path()}, "no index");
}

TEST_CASE("SARIF holds no more results than GitHub keeps, and says so") {
  FaultyKernel Kernel;
  CHECK_THAT(Kernel.warnings({"--out", "a.sarif"}).Err, !has("only the first"));
  std::string Many = Preamble;
  for (int Number = 0; Number < 5000; ++Number)
    Many += faulty("drop_" + std::to_string(Number));
  Kernel.write("fs/disk/disk.c", Many);
  CHECK_THAT(Kernel.warnings({"--out", "a.sarif"}).Err, has("only the first"));
  CHECK(readJson(Kernel.Home / "a.sarif", 64 * MiB)["runs"][0]["results"]
            .size() == 5000);
}

TEST_CASE("SARIF has the chain as a code flow, and marks what is dismissed") {
  FaultyKernel Kernel;
  Kernel.warnings({"--dismiss", "fs/disk/disk.c:4", "--reason", "unused"});
  REQUIRE(Kernel.warnings({"--all", "--out", "a.sarif"}).succeeded());
  Json Run = readJson(Kernel.Home / "a.sarif", MiB)["runs"][0];
  Json &Results = Run["results"];
  REQUIRE(Results.size() == 3);
  CHECK(Run["tool"]["driver"]["rules"][0]["id"] == Results[0]["ruleId"]);
  CHECK(Results[0]["partialFingerprints"] ==
        Json{{"kreach/v1", Kernel.list()[0]["id"]}});
  CHECK(Run["automationDetails"]["id"] == "kreach/warnings/");
  CHECK(member(Results[0],
               "/codeFlows/0/threadFlows/0/locations/0/location/"
               "physicalLocation/region/snippet/text") == "  kfree(b);");
  CHECK(!Results[0].contains("suppressions"));
  CHECK(Results[2]["suppressions"][0]["justification"] == "unused");
}

TEST_CASE("a model can ask for the warnings of a function or a directory") {
  FaultyKernel Kernel;
  Kernel.warnings({"--dismiss", "fs/disk/disk.c:4", "--reason", "unused"});
  auto Ask = [&](const Json &Arguments) {
    Json Call{{"jsonrpc", "2.0"},
              {"id", 1},
              {"method", "tools/call"},
              {"params", {{"name", "warnings"}, {"arguments", Arguments}}}};
    return Kernel
        .run({"mcp"},
             {.Directory = Kernel.Home.path(), .Input = dumpJson(Call, -1)})
        .Out;
  };
  CHECK_THAT(Ask({{"function", "ring_admin"}}),
             has("use-after-free in ring_admin") && !has("ring_drop"));
  CHECK_THAT(Ask({{"in", "fs"}}), has("dismissed: unused") && !has("ring"));
  CHECK_THAT(Ask({{"in", "sound"}}), has("no file in sound"));
}
