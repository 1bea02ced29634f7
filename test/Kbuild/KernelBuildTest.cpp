#include "kreach/Kbuild/KernelBuild.h"
#include "ClangFlags.h"
#include "Testing.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <random>

using namespace kreach;
using test::has;

namespace {

using Strings = std::vector<std::string>;

/// A copy of compile_commands_examples/ that a test may change.
struct Examples {
  ScratchDirectory Scratch;
  fs::path Root = fs::canonical(Scratch.path()) / "examples";

  Examples() {
    fs::copy(test::projectRoot() / "compile_commands_examples", Root,
             fs::copy_options::recursive | fs::copy_options::copy_symlinks);
  }
  KernelBuild load(const fs::path &Path,
                   const std::string &Kconfig = "") const {
    return loadKernelBuild({Root / Path, Scratch / "state", Kconfig, 1});
  }
  /// Whether loading runs make.
  bool rederives(const fs::path &Path) const {
    fs::remove(Scratch / "state/make.log");
    load(Path);
    return fs::exists(Scratch / "state/make.log");
  }
  std::map<fs::path, fs::file_time_type> snapshot() const {
    std::map<fs::path, fs::file_time_type> Times;
    for (const auto &Entry : fs::recursive_directory_iterator(Root))
      Times[Entry.path()] = Entry.last_write_time();
    return Times;
  }
};

Strings filesOf(const KernelBuild &Build) {
  Strings Files;
  for (const CompileCommand &Command : Build.Commands)
    Files.push_back(Command.File);
  return Files;
}

const Strings BothFiles = {"init/main.c", "net/toy.c"};

} // namespace

TEST_CASE("each shape of input gives commands that Clang accepts") {
  std::string Shape =
      GENERATE("clang-command", "gcc-arguments", "ccache-cross", "built",
               "configured", "source", "gcc-arguments/compile_commands.json");
  CAPTURE(Shape);
  Examples Copy;
  auto Untouched = Copy.snapshot();
  KernelBuild Build = Copy.load(Shape);
  REQUIRE(filesOf(Build) == BothFiles);
  CHECK(Build.SourceRoot == Copy.Root / "source");
  CHECK(Build.Version == "6.12.0-toy");
  CHECK(Build.Arch == (Shape == "ccache-cross" ? "arm64" : "x86"));
  CHECK(Build.Commands[0].Module.empty());
  CHECK(Build.Commands[1].Module == (Shape == "source" ? "" : "toy"));

  Strings Arguments = Build.Commands[1].Arguments;
  CHECK_THAT(join(Arguments, " "),
             has(Shape == "ccache-cross" ? "--target=aarch64-linux-gnu"
                                         : "--target=x86_64-linux-gnu") &&
                 !has("BOOT_STUB") && !has("plugin"));
  Arguments[0] = KREACH_CLANG;
  ProcessResult Parsed =
      runProcess(Arguments, {.Directory = Build.Commands[1].Directory});
  CHECK(Parsed.Err.empty());
  CHECK(Parsed.succeeded());
  CHECK(Copy.snapshot() == Untouched);
}

TEST_CASE("commands are derived again only when an input of theirs changes") {
  Examples Copy;
  fs::path Header =
      Copy.load("configured").ObjectRoot / "include/generated/limits.h";
  CHECK(!fs::exists(Copy.Scratch / "state/obj/init/main.o"));
  // The kernel's gen_compile_commands.py would find it.
  CHECK(!fs::exists(Copy.Scratch / "state/obj/init/.main.o.cmd"));
  writeFile(Copy.Root / "source/net/toy.c", "int edited;\n");
  CHECK(!Copy.rederives("configured"));
  writeFile(Copy.Scratch / "state/commands", "damaged");
  CHECK(Copy.rederives("configured"));

  writeFile(Copy.Root / "source/arch/x86/limits.tbl", "TOY_MTU 9000\n");
  CHECK(Copy.rederives("configured"));
  CHECK(readFile(Header, KiB) == "#define TOY_MTU 9000\n");

  fs::path Makefile = Copy.Root / "source/Makefile";
  writeFile(Makefile, readFile(Makefile, MiB) + "# edited\n");
  CHECK(Copy.rederives("configured"));
  CHECK(!Copy.rederives("configured"));

  writeFile(Copy.Root / "configured/.config", "CONFIG_CC_IS_GCC=y\n");
  CHECK(filesOf(Copy.load("configured")) == Strings{"init/main.c"});
}

TEST_CASE("GCC's named address spaces are turned off for Clang") {
  Examples Copy;
  CHECK_THAT(join(Copy.load("configured").Commands[0].Arguments, " "),
             has("kconfig.h -include") && has("clang-config.h"));
  CHECK_THAT(join(Copy.load("source").Commands[0].Arguments, " "),
             !has("clang-config.h"));
}

TEST_CASE("a tree configured in place is read through a clean mirror") {
  Examples Copy;
  fs::copy(Copy.Root / "configured/.config", Copy.Root / "source/.config");
  auto Untouched = Copy.snapshot();
  KernelBuild Build = Copy.load("source");
  REQUIRE(filesOf(Build) == BothFiles);
  CHECK(Build.Commands[1].Module == "toy");
  CHECK_THAT(join(Build.Commands[1].Arguments, " "), !has("state/src"));
  CHECK(!fs::exists(Copy.Scratch / "state/src/.config"));
  CHECK(Copy.snapshot() == Untouched);
}

TEST_CASE("--kconfig takes a target or a fragment, and a bare tree keeps it") {
  Examples Copy;
  writeFile(Copy.Scratch / "module.config", "CONFIG_TOY_NET=m\r\n");
  CHECK(Copy.load("source", Copy.Scratch / "module.config")
            .Commands.at(1)
            .Module == "toy");
  CHECK(Copy.load("source").Commands.at(1).Module == "toy");
  CHECK(Copy.load("source", "defconfig").Commands.at(1).Module.empty());
  for (const char *Bad :
       {"menuconfig", "mrproper", "-fconfig", "no/such.config"})
    CHECK_THROWS_WITH(Copy.load("source", Bad), has("neither a file nor"));
  CHECK_THROWS_WITH(Copy.load("source", "nosuch_defconfig"),
                    has("cannot configure the kernel"));
}

TEST_CASE("objects of an earlier config are left out of a built directory") {
  Examples Copy;
  writeFile(Copy.Root / "built/vmlinux.a", "!<thin>\n//  13 `\ninit/main.o/\n");
  CHECK(filesOf(Copy.load("built")) == Strings{"init/main.c"});
  writeFile(Copy.Root / "built/modules.order", "net/toy.o\n");
  writeFile(Copy.Root / "built/net/toy.mod", "net/toy.o\n");
  CHECK(filesOf(Copy.load("built")) == BothFiles);
}

TEST_CASE("C files and a database are enough") {
  Examples Copy;
  writeFile(Copy.Root / "plain/a.c", "int a;\n");
  writeFile(Copy.Root / "plain/compile_commands.json",
            R"([{"directory": ".", "file": "a.c", "command": "cc -c a.c"}])");
  KernelBuild Build = Copy.load("plain");
  CHECK(filesOf(Build) == Strings{"a.c"});
  CHECK(Build.SourceRoot == Copy.Root / "plain");
  CHECK(Build.ConfigFile.empty());
}

TEST_CASE("bad input is refused with the cause") {
  Examples Copy;
  CHECK_THROWS_WITH(Copy.load("nowhere"), has("No such file"));
  CHECK_THROWS_WITH(Copy.load("source/net"),
                    has("not a kernel source or build"));
  for (const auto &[Text, Cause] : std::map<std::string, std::string>{
           {"", "empty"},
           {"[{\"directory\": \"", "compile_commands.json"},
           {"[]", "lists no C file"},
           {"{}", "not a list"},
           {"[3]", "entry 1"},
           {R"([{"directory": "/gone", "file": "a.c", "command": "cc"}])",
            "moved"}}) {
    writeFile(Copy.Root / "bad/compile_commands.json", Text);
    CHECK_THROWS_AS(Copy.load("bad"), InputError);
    CHECK_THROWS_WITH(Copy.load("bad"), has(Cause));
  }
  writeFile(Copy.Root / "configured/.config",
            "CONFIG_CC_VERSION_TEXT=\"no-such-gcc (GCC) 9\"\n");
  CHECK_THROWS_WITH(Copy.load("configured"),
                    has("compiler no-such-gcc is not in PATH"));

  fs::rename(Copy.Root / "source", Copy.Root / "elsewhere");
  for (const char *Shape : {"configured", "built", "gcc-arguments"})
    CHECK_THROWS_WITH(Copy.load(Shape), has("moved"));
}

TEST_CASE("a full disk under make is named, and the next run recovers") {
  Examples Copy;
  fs::path Makefile = Copy.Root / "source/Makefile";
  std::string Good = readFile(Makefile, MiB);
  writeFile(Makefile, Good + ".: full\nfull: ; cat Makefile > /dev/full\n");
  CHECK_THROWS_WITH(Copy.load("configured"), has("is full"));
  writeFile(Makefile, Good);
  CHECK(filesOf(Copy.load("configured")) == BothFiles);
}

TEST_CASE("no flag that writes or loads anything reaches Clang") {
  RawCommand Command{
      .Words = splitShellWords("X=1 ccache clang -Xclang -load -Xclang evil.so "
                               "-MF -DNOT -Wp,-MMD,x.d "
                               "@more -include-pch p -save-temps -Wp,-DKEPT -I "
                               "dir -D 'A=b c' -o x.o x.c")};
  CHECK(clangFlags(Command, "") == Strings{"clang", "-fsyntax-only", "-w",
                                           "-DKEPT", "-I", "dir", "-D",
                                           "A=b c"});
}

TEST_CASE("shell words survive quoting") {
  CHECK(splitShellWords(R"(a '' "b\"\n" 'c\' d\ e; f)") ==
        Strings{"a", "", "b\"\\n", "c\\", "d e"});
  std::mt19937 Random(3);
  for (unsigned Round = 0; Round < 500; ++Round) {
    std::string Word, Quoted = "x '";
    for (unsigned I = Random() % 8; I > 0; --I) {
      Word += "a \"'\\;$&"[Random() % 8];
      Quoted += Word.back() == '\'' ? "'\\''" : Word.substr(Word.size() - 1);
    }
    REQUIRE(splitShellWords(Quoted + '\'') == Strings{"x", Word});
  }
}
