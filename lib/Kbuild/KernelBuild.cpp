// Tells the shapes of input apart.
#include "kreach/Kbuild/KernelBuild.h"
#include "Assemble.h"
#include "Derive.h"
#include "Make.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

bool isKernelSource(const fs::path &Directory) {
  return isFile(Directory / "Makefile") && isFile(Directory / "Kconfig") &&
         isDirectory(Directory / "arch");
}

[[noreturn]] void reportMovedTree(const fs::path &Record,
                                  const fs::path &Gone) {
  throw InputError("{} refers to {}, which does not exist: the tree was moved "
                   "or made elsewhere; move it back, or run make there again",
                   Record.string(), Gone.string());
}

/// The tree that an O= directory was made from; empty for any other directory.
fs::path linkedSource(const fs::path &Directory) {
  if (isKernelSource(Directory))
    return {};
  std::error_code Error;
  fs::path Target = fs::read_symlink(Directory / "source", Error);
  // A copy may have lost the link, but it has the two-line Makefile.
  std::string Stub =
      tryReadFile(Directory / "Makefile", MaxConfigSize).value_or("");
  for (llvm::StringRef Line : splitLines(Stub))
    if (Target.empty() && Stub.starts_with("# Automatically generated") &&
        Line.consume_front("include ") && Line.consume_back("/Makefile"))
      Target = Line.str();
  if (Target.empty())
    return {};
  if (!isDirectory(Directory / Target))
    reportMovedTree(Directory, Target);
  return fs::canonical(Directory / Target);
}

fs::path sourceRootOf(const std::vector<RawCommand> &Commands,
                      const fs::path &ObjectRoot) {
  for (const RawCommand &Command : Commands)
    for (llvm::StringRef Word : Command.Words)
      if (Word.consume_back("include/linux/kconfig.h") &&
          isDirectory(Command.Directory / Word.str()))
        return fs::canonical(Command.Directory / Word.str());
  fs::path Linked = linkedSource(ObjectRoot);
  return Linked.empty() ? ObjectRoot : Linked;
}

/// For commands that the user's own build recorded in \p Record.
KernelBuild fromRecord(std::vector<RawCommand> Commands, const fs::path &Record,
                       const fs::path &State) {
  // Host tools run in other directories; the kernel's files all run in one.
  auto Typical = std::ranges::find_if(Commands, [](const RawCommand &Command) {
    return std::ranges::count(Command.Words, "-D__KERNEL__");
  });
  if (Typical == Commands.end())
    Typical = Commands.begin();
  if (!isDirectory(Typical->Directory))
    reportMovedTree(Record, Typical->Directory);
  fs::path ObjectRoot = fs::canonical(Typical->Directory),
           SourceRoot = sourceRootOf(Commands, ObjectRoot);
  if (fs::path Here = Record.parent_path();
      isFile(Record) && isFile(Here / ".config") && Here != ObjectRoot &&
      Here != SourceRoot)
    warn("{} describes the build in {}, so that is what is read",
         Record.string(), ObjectRoot.string());

  KernelBuild Build =
      assembleBuild(std::move(Commands), SourceRoot, ObjectRoot, State);
  if (Build.Commands.empty())
    throw InputError("{} has no command for a kernel C file; build the kernel "
                     "first, or pass its .config to --kconfig",
                     Record.string());
  if (std::ranges::none_of(Build.Commands, [](const CompileCommand &Command) {
        return isFile(Command.Arguments.back());
      }))
    reportMovedTree(Record, Build.Commands[0].Arguments.back());
  return Build;
}

/// False for a build that was cut short, or configured again since.
bool isFullyBuilt(const fs::path &Directory) {
  if (!isFile(Directory / "vmlinux.a") && !isFile(Directory / "vmlinux.o") &&
      !isFile(Directory / "vmlinux"))
    return false;
  DotConfig Wanted = DotConfig::read(Directory / ".config"),
            Built = DotConfig::read(Directory / "include/config/auto.conf");
  auto OnlyIn = [](const DotConfig &One, const DotConfig &Other) {
    return std::ranges::any_of(One.Values, [&](const auto &Entry) {
      return One.isOn(Entry.first) && Other.value(Entry.first) != Entry.second;
    });
  };
  return !OnlyIn(Wanted, Built) && !OnlyIn(Built, Wanted);
}

/// A tree without a .config keeps the --kconfig that it was last given.
std::string kconfigFor(const fs::path &Directory, const std::string &Given,
                       const fs::path &State) {
  if (!Given.empty() || isFile(Directory / ".config"))
    return Given;
  if (std::optional<std::string> Last = tryReadFile(State / "kconfig", MiB)) {
    note("{} has no .config; using --kconfig {} as before", Directory.string(),
         *Last);
    return *Last;
  }
  note("{} has no .config; using defconfig (choose another with --kconfig)",
       Directory.string());
  return "defconfig";
}

KernelBuild derive(const fs::path &Directory, const fs::path &Source,
                   const BuildRequest &Request, const fs::path &State) {
  std::string Kconfig = kconfigFor(Directory, Request.Kconfig, State);
  std::vector<RawCommand> Commands = deriveCommands(
      Source, chooseConfig(Directory, Kconfig), State, Request.Jobs);
  if (!Request.Kconfig.empty())
    writeFile(State / "kconfig",
              isFile(Kconfig) ? fs::canonical(Kconfig).string() : Kconfig,
              Durability::Cache);
  return assembleBuild(std::move(Commands), Source,
                       RecordingMake::objectRoot(State), State);
}

} // namespace

KernelBuild loadKernelBuild(const BuildRequest &Request) {
  std::error_code Error;
  fs::path Path = fs::canonical(Request.Path, Error);
  if (Error)
    throw InputError("cannot open {}: {}; name a kernel source or build "
                     "directory, or a compile_commands.json",
                     Request.Path.string(), Error.message());
  fs::path State = fs::weakly_canonical(fs::absolute(Request.StateDirectory));
  bool OwnConfig = Request.Kconfig.empty();

  if (!isDirectory(Path) && !OwnConfig)
    throw InputError("--kconfig needs a kernel directory, and {} is a file; "
                     "leave out one of them",
                     Path.string());
  fs::path Database = isDirectory(Path) ? Path / "compile_commands.json" : Path;
  if (OwnConfig && fs::exists(Database, Error))
    return fromRecord(readDatabase(Database), Database, State);

  fs::path Source = isKernelSource(Path) ? Path : linkedSource(Path);
  bool CanDerive = !Source.empty() && isKernelSource(Source);
  if (OwnConfig &&
      (CanDerive ? isFullyBuilt(Path) : isDirectory(Path / "init")))
    if (std::vector<RawCommand> Commands = readCmdFiles(Path);
        !Commands.empty())
      return fromRecord(std::move(Commands), Path, State);
  if (!CanDerive)
    throw InputError("{} is not a kernel source or build directory{}; name the "
                     "top of one",
                     Path.string(),
                     OwnConfig ? ", and has no compile_commands.json" : "");
  return derive(Path, Source, Request, State);
}

} // namespace kreach
