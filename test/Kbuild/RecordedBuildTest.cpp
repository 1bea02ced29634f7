// Builds that the user made: unfinished, out of date, moved, or of a module.
#include "Examples.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

using namespace kreach;
using namespace kreach::test;

namespace {

/// The example in configured/ as a finished make leaves it, with absolute
/// paths.
struct FinishedBuild : Examples {
  fs::path Source = Root / "source", Objects = Root / "configured";

  FinishedBuild() {
    fs::remove(Objects / "source");
    fs::create_symlink(Source, Objects / "source");
    write("configured/include/config/auto.conf",
          readFile(Objects / ".config", KiB));
    write("configured/include/generated/autoconf.h", "");
    record("init/main");
    record("net/toy", "-DMODULE");
    write("configured/net/toy.mod", "net/toy.o\n");
    write("configured/modules.order", "net/toy.o\n");
    link({"init/main.o"});
  }

  std::string command(const fs::path &File, const std::string &Flags,
                      const fs::path &Kernel = ".") const {
    return fmt::format(
        "gcc -nostdinc -I{}/arch/x86/include/generated -I{} -include "
        "{}/include/linux/kconfig.h -D__KERNEL__ -DRECORDED "
        "-DKBUILD_MODNAME='\"{}\"' {} -c {}",
        Kernel.string(), File.parent_path().string() + "/.", Source.string(),
        File.stem().string(), Flags, File.string());
  }
  void save(const fs::path &Directory, const fs::path &Object,
            const std::string &Command) const {
    write(Directory / ('.' + Object.filename().string() + ".cmd"),
          "savedcmd_" + Object.string() + " := " + Command + '\n');
  }
  void record(const fs::path &Stem, const std::string &Flags = "",
              const std::string &Suffix = ".o") const {
    save(Objects / Stem.parent_path(), Stem.string() + Suffix,
         command(Source / (Stem.string() + ".c"), Flags));
  }
  void link(const Strings &Members) const {
    write("configured/vmlinux.a",
          "!<thin>\n//  13 `\n" + join(Members, "/\n") + "/\n");
  }
  void list(const fs::path &Where, const fs::path &File,
            const std::string &Flags = "") const {
    Json Entry = {{"directory", Objects.string()},
                  {"file", File.string()},
                  {"command", command(File, Flags + " -DLISTED")}};
    write(Where / "compile_commands.json", dumpJson(Json::array({Entry})));
  }
  void makeNewer(const fs::path &File, int Hours = 1) const {
    fs::last_write_time(Root / File, fs::file_time_type::clock::now() +
                                         std::chrono::hours(Hours));
  }
};

std::string textOf(const KernelBuild &Build) {
  std::string Text = Build.SourceRoot / "" += Build.ObjectRoot / "";
  for (const CompileCommand &Command : Build.Commands)
    Text += (Command.Directory / "").string() + join(Command.Arguments, " ");
  return Text + join(Build.Inputs, " ");
}

} // namespace

TEST_CASE_METHOD(FinishedBuild, "a finished build is read as it was recorded") {
  CHECK(!rederives("configured"));
  KernelBuild Build = load("configured");
  CHECK(filesOf(Build) == BothFiles);
  CHECK(Build.ModuleRoots.empty());
  for (const char *File :
       {"configured/net/.toy.o.cmd", "configured/modules.order",
        "source/net/Makefile", "configured/.config"})
    CHECK(isInput(Build, File));
}

TEST_CASE_METHOD(FinishedBuild,
                 "a build that lacks code or is out of date is derived") {
  if (GENERATE(false, true))
    list("configured", Source / "init/main.c");
  SECTION("make bzImage") { fs::remove(Objects / "modules.order"); }
  SECTION("make bzImage after a new config") {
    makeNewer("configured/include/config/auto.conf");
    makeNewer("configured/vmlinux.a", 2);
  }
  SECTION("cut short") { fs::remove(Objects / "vmlinux.a"); }
  SECTION("cut short after a new config") {
    makeNewer("configured/include/config/auto.conf");
    makeNewer("configured/modules.order", 2);
  }
  SECTION("a new config") { edit("configured/.config", "NET=m", "NET=y"); }
  SECTION("an edited makefile") { makeNewer("source/Makefile"); }
  KernelBuild Build = load("configured");
  CHECK(filesOf(Build) == BothFiles);
  CHECK_THAT(textOf(Build), !has("-DRECORDED"));
}

TEST_CASE_METHOD(
    FinishedBuild,
    "without the compiler, what was recorded is read and the gap is named") {
  fs::remove(Objects / "modules.order");
  for (const char *File :
       {"configured/.config", "configured/include/config/auto.conf"})
    edit(File, "\"gcc", "\"no-such-gcc");
  ProcessResult Run = runKreach({"index", Objects});
  CHECK_THAT(Run.Err, has("the modules were not built") && has("no-such-gcc"));
  CHECK_THAT(Run.Out, has("2 files"));
}

TEST_CASE_METHOD(FinishedBuild,
                 "the .cmd files complete a database, or replace a stale one") {
  list("configured", Source / "init/main.c");
  KernelBuild Build = load("configured");
  REQUIRE(filesOf(Build) == BothFiles);
  CHECK_THAT(textOf(Build), has("-DLISTED"));

  makeNewer("source/Makefile");
  makeNewer("configured/vmlinux.a", 2);
  CHECK_THAT(textOf(load("configured")), has("-DRECORDED") && !has("-DLISTED"));

  list("chosen", Source / "init/main.c");
  CHECK(filesOf(load("chosen")) == Strings{"init/main.c"});
}

TEST_CASE_METHOD(FinishedBuild,
                 "objects count that are linked by way of others") {
  record("hyp/part", "", ".nvhe.o");
  record("hyp/leftover", "", ".nvhe.o");
  save(Objects / "hyp", "hyp/all.tmp.o",
       "ld -r hyp/part.nvhe.o -o hyp/all.tmp.o");
  save(Objects / "hyp", "hyp/all.o", "objcopy hyp/all.tmp.o hyp/all.o");
  link({GENERATE("init/main.o", "init/main.thinlto-native.o"), "hyp/all.o"});
  CHECK(filesOf(load("configured")) ==
        Strings{"hyp/part.c", "init/main.c", "net/toy.c"});
}

TEST_CASE_METHOD(FinishedBuild, "a copied or moved tree is about itself") {
  std::string Shape =
                  GENERATE("built", "listed", "only configured", "in place"),
              Directory = Shape == "in place" ? "source" : "configured";
  bool Moved = GENERATE(false, true);
  CAPTURE(Shape, Moved);
  if (Shape == "in place")
    Objects = Source;
  if (Shape == "listed" || Shape == "in place")
    list(Directory, Source / "init/main.c");
  if (Shape == "only configured") {
    fs::remove_all(Objects / "init");
    fs::remove(Objects / "vmlinux.a");
  }
  auto Load = [&](const fs::path &Top) {
    return loadKernelBuild(
        {Top / Directory, Top / Directory / ".kreach/kbuild"});
  };
  Strings Files = filesOf(Load(Root));
  fs::path New = Root.parent_path() / "new";
  copy(Root, New);
  if (Moved)
    fs::remove_all(Root);
  KernelBuild Build = Load(New);
  CHECK(filesOf(Build) == Files);
  CHECK(Build.SourceRoot == New / "source");
  CHECK_THAT(textOf(Build), !has(Root / ""));
}

TEST_CASE_METHOD(FinishedBuild, "a build directory alone may be copied") {
  list("configured", Source / "init/main.c");
  copy(Objects, Scratch / "other");
  KernelBuild Build = load(Scratch / "other");
  CHECK(Build.SourceRoot == Source);
  CHECK(Build.ObjectRoot == fs::canonical(Scratch / "other"));
  CHECK_THAT(textOf(Build), !has(Objects / ""));
}

TEST_CASE_METHOD(FinishedBuild, "a container's paths are mapped") {
  list("configured", Source / "init/main.c", "@/box/out/flags");
  write("configured/flags", "-I/box/linux/extra");
  edit("configured/compile_commands.json", Source, "/box/linux");
  edit("configured/compile_commands.json", Objects, "/box/out");
  KernelBuild Build = load("configured");
  CHECK(Build.SourceRoot == Source);
  CHECK_THAT(textOf(Build),
             !has("/box") && has("-I" + (Source / "extra").string()));

  fs::path Far = Root.parent_path() / "far";
  fs::rename(Source, Far);
  CHECK_THROWS_WITH(load("configured"), has("--map-path /box/linux=DIR"));
  CHECK_THROWS_WITH(load("configured", "", {"/box/linux"}), has("OLD=NEW"));
  CHECK(
      load("configured", "",
           {"/box/linux=" + Far.string(), Source.string() + '=' + Far.string()})
          .SourceRoot == Far);
}

TEST_CASE_METHOD(FinishedBuild,
                 "a module's own build is joined to its kernel") {
  fs::path Module = Root / "acme";
  write("acme/Makefile", "obj-m += acme.o\n");
  write("acme/src/acme.c",
        "struct ops { int (*run)(void); };\nint add(struct ops *);\n"
        "static int acme_run(void) { return 1; }\nstruct ops acme = { acme_run "
        "};\n"
        "int init_module(void) { return add(&acme); }\n");
  write("source/net/toy.c",
        "struct ops { int (*run)(void); } *installed;\n"
        "int add(struct ops *ops) { installed = ops; return 0; }\n"
        "long __x64_sys_toy(void) { return installed->run(); }\n");
  SECTION(".cmd files before Linux 6.13") {
    save(Module / "src", Module / "src/acme.o",
         command(Module / "src/acme.c", "-DMODULE"));
  }
  SECTION(".cmd files since") {
    save(Module / "src", "src/acme.o",
         command("src/acme.c", "-DMODULE", Objects));
  }
  SECTION("Bear") { list("acme", Module / "src/acme.c", "-DMODULE"); }
  KernelBuild Build = load("acme");
  CHECK(filesOf(Build) ==
        Strings{"../acme/src/acme.c", "init/main.c", "net/toy.c"});
  CHECK(Build.ModuleRoots == std::vector{Module});
  REQUIRE(runKreach({"index", Module}).succeeded());
  CHECK_THAT(runKreach({"reach", "acme_run", "-C", Module}).Out,
             has("syscall toy"));

  copy(Module, Root / "second");
  CHECK(filesOf(load("second"))[0] == "../second/src/acme.c");
}

TEST_CASE_METHOD(FinishedBuild, "of two kernels, a module's is not guessed") {
  copy(Objects, Root / "twin");
  write("acme/Makefile", "");
  write("acme/acme.c", "");
  save(Root / "acme", Root / "acme/acme.o",
       command(Root / "acme/acme.c", "-DMODULE"));
  CHECK_THROWS_WITH(load("acme"), has("KDIR="));
  SECTION("its makefile tells") {
    write("acme/Makefile", "KERNEL ?= ../twin\n");
  }
  SECTION("its debug information tells") {
    write("acme/acme.o",
          std::string("ELF\0", 4) + (Root / "twin").string() + '\0');
  }
  SECTION("the user tells, once") {
    setenv("KDIR", (Root / "twin").c_str(), 1);
    load("acme");
    unsetenv("KDIR");
  }
  CHECK(load("acme").ObjectRoot == Root / "twin");
}
