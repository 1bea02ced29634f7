#include "Schemas.h"
#include "StandIn.h"
#include "TinyKernel.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Json.h"
#include <csignal>
#include <random>
#include <sys/stat.h>
#include <thread>
#include <unistd.h>

namespace kreach::test {
namespace {

const std::map<std::string, std::string> ThreeFiles = {
    {"include/generated/autoconf.h", "#define CONFIG_A 1\n"},
    {"include/x.h", "static inline int x(void) { return 1; }\n"},
    {"a.c", "#include <generated/autoconf.h>\n#include <x.h>\n"
            "#ifdef CONFIG_A\nint a(void) { return x(); }\n#endif\n"},
    {"b.c", "#include <generated/autoconf.h>\n#include <x.h>\nint b(void) { "
            "return x(); }\n"},
    {"c.c", "int c(void) { return 3; }\n"}};

std::string indexBytes(const TinyKernel &Kernel) {
  return readFile(Kernel.root() / ".kreach/index", 16 * MiB);
}

std::vector<fs::path> filesBelow(const fs::path &Directory) {
  std::vector<fs::path> Files;
  std::error_code Missing;
  for (const fs::path &Path :
       fs::recursive_directory_iterator(Directory, Missing))
    if (fs::is_regular_file(Path))
      Files.push_back(Path);
  return Files;
}

size_t parsedBy(const TinyKernel &Kernel,
                std::vector<std::string> Options = {}) {
  Options.insert(Options.begin(), "index");
  return Kernel.ask(Options)["parsed"];
}

bool defines(const TinyKernel &Kernel, const std::string &Function) {
  return Kernel.run({"callees", Function}).succeeded();
}

/// Makes c.c include a pipe that nobody writes to.
void makeClangHang(const TinyKernel &Kernel) {
  REQUIRE(mkfifo((Kernel.root() / "pipe.h").c_str(), 0600) == 0);
  Kernel.write("c.c", "#include \"pipe.h\"\n");
}

TEST_CASE("only what changed is parsed again") {
  TinyKernel Kernel(ThreeFiles);
  CHECK(parsedBy(Kernel) == 3);
  Json Again = Kernel.ask({"index"});
  CHECK(Again["parsed"] == 0);
  CHECK(Again["linked"] == false);

  SECTION("a file saved with the same text") {
    Kernel.write("c.c", ThreeFiles.at("c.c"));
    CHECK(parsedBy(Kernel) == 0);
  }
  SECTION("a file") {
    Kernel.write("c.c", "int renamed(void) { return 3; }\n");
    CHECK(parsedBy(Kernel) == 1);
    CHECK(defines(Kernel, "renamed"));
  }
  SECTION("a header") {
    Kernel.write("include/x.h",
                 "int c(void);\nstatic inline int x(void) { return c(); }\n");
    CHECK(parsedBy(Kernel) == 2);
  }
  SECTION("an option") {
    Kernel.write("include/generated/autoconf.h", "#define CONFIG_OTHER 1\n");
    CHECK(parsedBy(Kernel) == 1);
    CHECK(Kernel.ask({"index"})["functions"] == 3);
  }
  SECTION("a flag") {
    Json Commands =
        parseJson(readFile(Kernel.root() / "compile_commands.json", MiB), "");
    Commands[2]["arguments"].push_back("-Dc=flagged");
    Kernel.write("compile_commands.json", dumpJson(Commands));
    CHECK(parsedBy(Kernel) == 1);
    CHECK(defines(Kernel, "flagged"));
  }
  std::string Updated = indexBytes(Kernel);
  CHECK(parsedBy(Kernel, {"--rebuild"}) == 3);
  CHECK((indexBytes(Kernel) == Updated));
}

TEST_CASE("a rebuild that is refused keeps the facts") {
  TinyKernel Kernel(ThreeFiles);
  CHECK(parsedBy(Kernel) == 3);
  CHECK(Kernel.run({"index", "--rebuild", "--only", "nowhere"}).Code == 2);
  CHECK(parsedBy(Kernel) == 0);
}

TEST_CASE("the index does not depend on jobs, order or where the tree is") {
  TinyKernel One(ThreeFiles), Other(ThreeFiles);
  CHECK(parsedBy(One, {"-j1"}) == 3);
  CHECK(parsedBy(Other, {"--only", "b.c"}) == 1);
  CHECK(parsedBy(Other, {"-j2", "--forget"}) == 2);
  CHECK((indexBytes(One) == indexBytes(Other)));
}

TEST_CASE("--only takes whole names, however they are spelled") {
  TinyKernel Kernel({{"net/a.c", "int a;"},
                     {"net/core/b.c", "int b;"},
                     {"netfs/c.c", "int c;"}});
  auto FilesIn = [&](const std::string &Part) {
    return Kernel.ask({"index", "--only", Part})["files"];
  };
  CHECK(FilesIn("net") == 2);
  CHECK(FilesIn("./net/core/") == 1);
  CHECK(FilesIn(Kernel.root() / "net/a.c") == 1);
  CHECK(FilesIn(".") == 3);
  CHECK(Kernel.run({"index", "--only", "ne"}).Code == 2);
}

TEST_CASE("a file that fails, crashes or hangs Clang costs that file alone") {
  TinyKernel Kernel(ThreeFiles);
  std::string Expected, Timeout = "300";
  SECTION("fails") {
    Kernel.write("c.c", "#include <missing.h>\n");
    Expected = "missing.h";
  }
  SECTION("crashes") {
    Kernel.write("c.c", "#pragma clang __debug crash\n");
    Expected = "Clang died of signal";
  }
  SECTION("hangs") {
    Kernel.index();
    makeClangHang(Kernel);
    Expected = "--timeout";
    Timeout = "1";
  }
  Json Problems = validated(
      "index", Kernel.run({"index", "-j1", "--json", "--timeout", Timeout})
                   .Out)["problems"];
  REQUIRE(Problems.size() == 1);
  CHECK(Problems[0]["file"] == "c.c");
  CHECK_THAT(Problems[0]["message"].get<std::string>(), has(Expected));
  CHECK(defines(Kernel, "b"));

  Kernel.write("c.c", ThreeFiles.at("c.c"));
  Kernel.index();
  CHECK(defines(Kernel, "c"));
}

TEST_CASE(
    "a second run is refused, and a run after Ctrl-C does only the rest") {
  TinyKernel Kernel(ThreeFiles);
  makeClangHang(Kernel);
  // A shell's background job ignores SIGINT, and passes that on.
  std::signal(SIGINT, SIG_DFL);
  Child First({siblingProgram("kreach"), "index", "-j1", Kernel.root()});
  auto IsParsed = [](const fs::path &Path) {
    return Path.extension() != ".partial";
  };
  while (std::ranges::count_if(
             filesBelow(Kernel.root() / ".kreach/facts/units"), IsParsed) < 2) {
    REQUIRE_FALSE(First.hasEnded());
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }

  ProcessResult Second = Kernel.run({"index"});
  CHECK(Second.Code == 1);
  CHECK_THAT(Second.Err, has("another kreach is indexing"));

  kill(First.id(), SIGINT);
  while (!First.hasEnded())
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  CHECK(First.stop().Code == SIGINT);
  Kernel.write("c.c", ThreeFiles.at("c.c"));
  CHECK(parsedBy(Kernel) == 1);
}

TEST_CASE("a damaged index or cache is made again") {
  TinyKernel Kernel(ThreeFiles);
  Kernel.index();
  std::string Good = indexBytes(Kernel);
  fs::path State = Kernel.root() / ".kreach";
  std::string Part = GENERATE("origin", "facts/units", "facts/shared");
  INFO(Part);
  std::vector<fs::path> Files = filesBelow(State / Part);
  if (Files.empty())
    Files = {State / Part};
  Files.push_back(State / "index");
  for (const fs::path &File : Files)
    fs::resize_file(File, fs::file_size(File) / 2);

  ProcessResult Query = Kernel.run({"callees", "a"});
  CHECK(Query.succeeded());
  CHECK_THAT(Query.Err, has("damaged"));
  CHECK((indexBytes(Kernel) == Good));
}

TEST_CASE("damage that is met while another file is parsed is repaired") {
  TinyKernel Kernel({{"a.c", "int long_name(void) { return 1; }\n"},
                     {"b.c", "int b(void) { return 2; }\n"}});
  Kernel.index();
  for (const fs::path &File : filesBelow(Kernel.root() / ".kreach/facts/units"))
    if (std::string Bytes = readFile(File, MiB);
        Bytes.find("long_name") != std::string::npos) {
      Bytes[Bytes.find("long_name")] = 'L';
      writeFile(File, Bytes);
    }
  Kernel.write("b.c", "int renamed(void) { return 2; }\n");
  CHECK_THAT(Kernel.run({"index", "-j2"}).Err, has("parsing that part again"));
  CHECK(defines(Kernel, "long_name"));
  CHECK(defines(Kernel, "renamed"));
}

TEST_CASE("a full disk leaves the last index whole") {
  TinyKernel Kernel(ThreeFiles);
  Kernel.index();
  std::string Last = indexBytes(Kernel);
  Kernel.write("c.c", "int renamed(void) { return 3; }\n");
  // In KiB: with no room for the facts, and with room for them but no index.
  std::string Room = GENERATE("0", "2");
  ProcessResult Full =
      runProcess({"bash", "-c", R"(ulimit -f "$0" && exec "$1" index "$2")",
                  Room, siblingProgram("kreach"), Kernel.root()});
  CHECK(Full.Code == 1);
  CHECK_THAT(Full.Err, has("free some space"));
  CHECK((indexBytes(Kernel) == Last));
  for (const fs::path &File : filesBelow(Kernel.root()))
    CHECK(File.extension() != ".partial");
  Kernel.index();
  CHECK(defines(Kernel, "renamed"));
}

TEST_CASE("a read-only build directory needs only --index") {
  TinyKernel Kernel(ThreeFiles);
  ScratchDirectory Elsewhere;
  std::vector<std::string> Command = {siblingProgram("kreach"), "index",
                                      Kernel.root()};
  if (geteuid() == 0)
    Command.insert(Command.begin(), {"setpriv", "--bounding-set=-dac_override",
                                     "--inh-caps=-dac_override"});
  chmod(Kernel.root().c_str(), 0555);
  ProcessResult Refused = runProcess(Command);
  Command.insert(Command.end(), {"--index", Elsewhere.path()});
  ProcessResult Done = runProcess(Command);
  chmod(Kernel.root().c_str(), 0755);
  CHECK(Refused.Code == 1);
  CHECK_THAT(Refused.Err, has("--index DIR"));
  CHECK(Done.succeeded());
  CHECK_FALSE(fs::exists(Kernel.root() / ".kreach"));
}

TEST_CASE("another checkout takes from the shared cache what holds for it") {
  ScratchDirectory Cache;
  std::vector<std::string> Sharing = {"--cache", Cache.path()};
  TinyKernel First(ThreeFiles), Second(ThreeFiles);
  CHECK(parsedBy(First, Sharing) == 3);

  size_t Expected = 0;
  SECTION("the same tree") {}
  SECTION("a commit later") {
    Second.write("include/x.h", "static inline int x(void) { return 2; }\n");
    Expected = 2;
  }
  SECTION("another config") {
    Second.write("include/generated/autoconf.h", "\n");
    Expected = 1;
  }
  SECTION("a damaged cache") {
    for (const fs::path &File : filesBelow(Cache / "kreach-cache/facts"))
      fs::resize_file(File, 100);
    Expected = 3;
  }
  SECTION("a cache that cannot be made") {
    Sharing[1] = First.root() / "a.c";
    Expected = 3;
  }
  CHECK(parsedBy(Second, Sharing) == Expected);
  fs::remove_all(Cache / "kreach-cache");
  CHECK(parsedBy(Second) == 0);
  std::string Reused = indexBytes(Second);
  CHECK(parsedBy(Second, {"--rebuild"}) == 3);
  CHECK((indexBytes(Second) == Reused));
}

TEST_CASE("tools/bench --verify tells equal facts from different ones") {
  TinyKernel Kernel(ThreeFiles);
  auto Verify = [&](const fs::path &Worker) {
    return runProcess({projectRoot() / "tools/bench", Kernel.root(), "--verify",
                       "--kreach", siblingProgram("kreach")},
                      {.Environment = {{"KREACH_WORKER", Worker}}});
  };
  ProcessResult Same = Verify(siblingProgram("kreach-extract"));
  CHECK(Same.succeeded());
  CHECK_THAT(Same.Out, has("0 in 3 facts files"));

  ProcessResult Different = Verify(
      writeScript(Kernel.root() / "unsteady",
                  "echo \"int x(void), n$$;\" > " +
                      (Kernel.root() / "include/x.h").string() + "\nexec " +
                      siblingProgram("kreach-extract").string()));
  CHECK(Different.Code == 1);
  CHECK_THAT(Different.Out, has("MISSED"));
}

TEST_CASE("the shared cache drops what was used longest ago") {
  auto LargeFile = [](const std::string &Name) {
    std::string Text = "void g(const char *);\nvoid " + Name + "(void) {\n";
    // Facts are compressed, so these must not repeat.
    std::mt19937_64 Random(1);
    for (int Line = 0; Line < 22000; ++Line)
      Text += fmt::format("g(\"{:016x}{:016x}\");\n", Random(), Random());
    return Text + "}\n";
  };
  ScratchDirectory Cache;
  auto ParsedInCheckoutOf = [&](const std::string &Name) {
    return parsedBy(TinyKernel(LargeFile(Name)),
                    {"--cache", Cache.path(), "--cache-limit", "1"});
  };
  CHECK(ParsedInCheckoutOf("older") == 1);
  CHECK(ParsedInCheckoutOf("newer") == 1);
  size_t Bytes = 0;
  for (const fs::path &File : filesBelow(Cache.path()))
    Bytes += fs::file_size(File);
  CHECK(Bytes <= MiB);
  CHECK(ParsedInCheckoutOf("newer") == 0);
  CHECK(ParsedInCheckoutOf("older") == 1);
}

TEST_CASE("a directory that is no kernel is left as it was") {
  ScratchDirectory Empty;
  CHECK(runKreach({"index", Empty.path()}).Code == 2);
  CHECK(fs::is_empty(Empty.path()));
}

} // namespace
} // namespace kreach::test
