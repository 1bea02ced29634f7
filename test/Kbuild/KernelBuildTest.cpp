#include "ClangFlags.h"
#include "Examples.h"
#include "Toolchain.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <random>

using namespace kreach;
using namespace kreach::test;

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
  writeFile(Copy.Root / "built/modules.order", "");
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

TEST_CASE("a tool's file counts only if it is built into the kernel") {
  Examples Copy;
  for (const char *File : {"plain/tools/shared.c", "plain/tools/own.c"})
    writeFile(Copy.Root / File, "int a;\n");
  writeFile(Copy.Root / "plain/a.c", "int a;\n");
  writeFile(Copy.Root / "plain/compile_commands.json", R"([
    {"directory": ".", "file": "a.c", "command": "cc -D__KERNEL__ -c a.c"},
    {"directory": ".", "file": "tools/shared.c",
     "command": "cc -D__KERNEL__ -c -o kernel/shared.o tools/shared.c"},
    {"directory": ".", "file": "tools/own.c",
     "command": "cc -D__KERNEL__ -c -o tools/own.o tools/own.c"}])");
  CHECK(filesOf(Copy.load("plain")) == Strings{"a.c", "tools/shared.c"});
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
           {std::string(100, '['), "nests deeper"},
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

  fs::rename(Copy.Root / "source", Copy.Scratch / "elsewhere");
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

TEST_CASE("a cross prefix gives the word size and byte order, and no more") {
  auto [Compiler, Arch, Triple] =
      GENERATE(table<std::string, std::string, std::string>(
          {{"arm-openwrt-linux-muslgnueabi-gcc", "arm", "arm-linux-gnueabi"},
           {"/x/armeb-buildroot-linux-uclibcgnueabi-gcc.br_real", "arm",
            "armeb-linux-gnueabi"},
           {"arm-linux-androidkernel-gcc", "arm", "arm-linux-gnueabi"},
           {"aarch64-linux-android30-clang", "arm64", "aarch64-linux-gnu"},
           {"mips64-openwrt-linux-musl-gcc", "mips", "mips64-linux-gnu"},
           {"riscv64-unknown-elf-gcc -mabi=ilp32", "riscv",
            "riscv32-linux-gnu"},
           {"our-own-gcc", "s390", "s390x-linux-gnu"}}));
  CHECK(clangFlags({.Words = splitShellWords(Compiler)}, Arch).at(3) ==
        "--target=" + Triple);
}

TEST_CASE("macros that need a plugin go, and a driver's own stay") {
  RawCommand Command{
      .Words = splitShellWords(
          "gcc -fplugin=./p/constify_plugin.so -DCONSTIFY_PLUGIN "
          "-DLATENT_ENTROPY_PLUGIN "
          "-DWARN_CONTEXT_ANALYSIS -DUSB_PLUGIN -fms-anonymous-structs")};
  CHECK(clangFlags(Command, "") == Strings{"clang", "-fsyntax-only", "-w",
                                           "-DUSB_PLUGIN", "-fms-extensions"});
}

TEST_CASE("an architecture that Clang lacks is named as the cause") {
  Examples Copy;
  Copy.edit("ccache-cross/compile_commands.json", "arch/arm64", "arch/xtensa");
  CHECK_THROWS_WITH(Copy.load("ccache-cross"),
                    has("the xtensa architecture is not supported"));
  Copy.edit("configured/.config", "Linux/x86", "Linux/parisc64");
  CHECK_THROWS_WITH(Copy.load("configured"),
                    has("the parisc64 architecture is not supported"));
}

TEST_CASE("response files are read as GCC reads them, and are inputs") {
  Examples Copy;
  Copy.write("plain/a.c", "");
  Copy.write(
      "plain/compile_commands.json",
      R"([{"directory": ".", "file": "a.c", "command": "cc @one -c a.c"}])");
  Copy.write("plain/one", "\xEF\xBB\xBF-DA='b c'\r\n@two -fplugin=x.so\r\n");
  Copy.write("plain/two", "-I dir");
  KernelBuild Build = Copy.load("plain");
  CHECK_THAT(join(Build.Commands[0].Arguments, "|"),
             has("|-DA=b c|-I|dir|") && !has("plugin"));
  CHECK(Copy.isInput(Build, "plain/two"));
  Copy.write("plain/two", "@one");
  CHECK_THROWS_WITH(Copy.load("plain"), has("names itself"));
}

TEST_CASE("the environment is kept until an index run sets it again") {
  Examples Copy;
  Copy.edit("source/Makefile", "-I./arch/x86/",
            "$(KCFLAGS) -I./arch/$(or $(ARCH),x86)/");
  auto ArchAfter = [&](const char *Arch, bool Refresh = false) {
    if (Arch)
      setenv("ARCH", Arch, 1);
    KernelBuild Build =
        loadKernelBuild({.Path = Copy.Root / "source",
                         .StateDirectory = Copy.Scratch / "state",
                         .Refresh = Refresh});
    unsetenv("ARCH");
    unsetenv("KCFLAGS");
    CHECK(std::ranges::count(Build.Commands[0].Arguments, "-DMINE") == 1);
    return Build.Arch;
  };
  setenv("KCFLAGS", "-DMINE", 1);
  CHECK(ArchAfter("arm64") == "arm64");
  CHECK(ArchAfter(nullptr) == "arm64");
  CHECK(ArchAfter("mips", /*Refresh=*/true) == "arm64");
  CHECK(ArchAfter("mips") == "mips");
  CHECK(ArchAfter("") == "x86");
}

TEST_CASE("CROSS_COMPILE counts only for its own architecture") {
  ScratchDirectory Tools;
  std::string Prefix = Tools / "mips-openwrt-linux-musl-";
  fs::create_symlink(KREACH_CLANG, Prefix + "gcc");
  MakeVariables Environment = {{"CROSS_COMPILE", Prefix}};
  CHECK(defaultToolchain("mips", Environment).at("CC") == Prefix + "gcc");
  CHECK(defaultToolchain("arm64", Environment) ==
        defaultToolchain("arm64", {}));
}

TEST_CASE("a compressed or piped config serves the next run too") {
  Examples Copy;
  std::string Packed =
      runProcess({"gzip"}, {.Input = "CONFIG_TOY_NET=m\n"}).Out;
  Copy.write("config.gz", Packed);
  CHECK(Copy.load("source", Copy.Root / "config.gz").Commands.at(1).Module ==
        "toy");

  Strings Index = {"index", Copy.Root / "source"}, Piped = Index;
  Piped.insert(Piped.end(), {"--kconfig", GENERATE("-", "/dev/stdin")});
  REQUIRE(runKreach(Piped, {.Input = Packed}).succeeded());
  Copy.edit("source/Makefile", "-nostdinc", "-nostdinc -DLATER");
  REQUIRE(runKreach(Index).succeeded());
  CHECK_THAT(runKreach({"export", "commands", "-C", Copy.Root / "source"}).Out,
             has("-DMODULE") && has("-DLATER"));
}

TEST_CASE("options that Kconfig turned off are grouped under their cause") {
  Examples Copy;
  Copy.write(
      "source/Kconfig",
      "config A\n\tbool \"A\"\n\tdepends on OTHER\n"
      "config Z\n\tbool \"Z\"\n\tdepends on TOOL\nconfig Z_PART\n\tbool \"P\"\n"
      "\tdepends on Z\nconfig TOOL\n\tdef_bool n\n");
  Copy.edit("source/Makefile", "olddefconfig:\n\t@:",
            "olddefconfig:\n\tcp arch/x86/defconfig $(O)/.config");
  Copy.write("asked", "CONFIG_A=y\nCONFIG_AA_OLD=y\nCONFIG_TOOL=y\nCONFIG_Z="
                      "y\nCONFIG_Z_PART=y\nCONFIG_TOY_NET=y\n");
  fs::path List = Copy.Root / "source/.kreach/kbuild/options-turned-off.txt";
  CHECK_THAT(
      runKreach(
          {"index", Copy.Root / "source", "--kconfig", Copy.Root / "asked"})
          .Err,
      has("turned off 5 options") && has(List) &&
          has(":\n  Z needs TOOL (and takes 1 option with it)\n  A needs"));
  CHECK(readFile(List, KiB) ==
        "Z needs TOOL\n  Z_PART needs Z\nA needs OTHER\n"
        "TOOL is set by Kconfig alone\nAA_OLD is not in this tree\n");
}

TEST_CASE("Rust files are listed, from the records or from the makefiles") {
  Examples Copy;
  Copy.write("built/net/.phy.o.cmd",
             "savedcmd_net/phy.o := RUST_MODFILE=net/phy rustc "
             "--emit=obj=net/phy.o ../source/net/phy.rs\n");
  CHECK(Copy.load("built").RustFiles == Strings{"net/phy.rs"});
  CHECK(filesOf(Copy.load("built")) == BothFiles);

  for (const char *File : {"source/net/on.rs", "source/net/off.rs"})
    Copy.write(File, "");
  Copy.write("source/net/Makefile",
             "obj-$(CONFIG_TOY_NET) += on.o\nobj-$(CONFIG_OFF) += off.o\n");
  CHECK(Copy.load("configured").RustFiles.empty());
  Copy.edit("configured/.config", "CONFIG_MODULES",
            "CONFIG_RUST=y\nCONFIG_MODULES");
  CHECK(Copy.load("configured").RustFiles == Strings{"net/on.rs"});
}

TEST_CASE("a derivation names all that could change it") {
  Examples Copy;
  KernelBuild Build = Copy.load("configured");
  for (const char *File :
       {"configured/.config", "configured/compile_commands.json",
        "configured/vmlinux", "source/Makefile",
        "source/arch/x86/limits.tbl"}) {
    CAPTURE(File);
    CHECK(Copy.isInput(Build, File));
  }
  CHECK(!Copy.isInput(Build, "source/net/toy.c"));
}

TEST_CASE("kbuild's scripts cannot see the tree's git repository") {
  Examples Copy;
  REQUIRE(runProcess({"git", "init", "-q", Copy.Root / "source"}).succeeded());
  Copy.edit(
      "source/Makefile", "-nostdinc",
      "-nostdinc -DREPOSITORY=$(shell git rev-parse --git-dir || echo none)");
  CHECK_THAT(join(Copy.load("source").Commands[0].Arguments, " "),
             has("-DREPOSITORY=none"));
}

TEST_CASE("deriving needs neither a distribution's keys nor libdw") {
  Examples Copy;
  Copy.edit(
      "source/Makefile", ".PHONY:",
      ".: steps\nsteps:\n"
      "\t$(MAKE) -f step.mk obj=certs $(O)/blacklist_hash_list\n"
      "\t$(MAKE) -f step.mk obj=scripts/gendwarfksyms $(O)/tool\n.PHONY:");
  Copy.write("source/step.mk",
             "CONFIG_SYSTEM_TRUSTED_KEYS = missing.pem\nif_changed = false\n"
             "$(O)/blacklist_hash_list: "
             "$(CONFIG_SYSTEM_TRUSTED_KEYS)\n\t$(if_changed)\n"
             "$(O)/tool:\n\t$(if_changed)\n");
  CHECK(readFile(Copy.load("source").ObjectRoot / "blacklist_hash_list", KiB) ==
        "NULL\n");
  CHECK(readFile(Copy.Scratch / "state/make.log", KiB).empty());
}
