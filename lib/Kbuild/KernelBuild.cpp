// Tells the shapes of input apart, and takes the commands from the best source
// that describes the whole build as it is configured now.
#include "kreach/Kbuild/KernelBuild.h"
#include "Assemble.h"
#include "Derive.h"
#include "ExternalModule.h"
#include "RecordedBuild.h"
#include "Relocation.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Lists.h"
#include <algorithm>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

constexpr const char *DatabaseName = "compile_commands.json";

bool isNewer(const fs::path &File, const fs::path &Than) {
  return isFile(File) && isFile(Than) &&
         fs::last_write_time(File) > fs::last_write_time(Than);
}

class BuildLoader {
public:
  explicit BuildLoader(const BuildRequest &Request)
      : Request(Request),
        State(fs::weakly_canonical(fs::absolute(Request.StateDirectory))),
        Environment(Request.Refresh ? keptEnvironment(State)
                                    : withEnvironment(keptEnvironment(State))) {
  }

  KernelBuild load(const fs::path &Path) {
    bool IsDatabase = !isDirectory(Path);
    fs::path Here = IsDatabase ? Path.parent_path() : Path;
    if (IsDatabase && !Request.Kconfig.empty())
      throw InputError("--kconfig needs a kernel directory, and {} is a file; "
                       "leave out one of them",
                       Path.string());
    KernelBuild Build = !Request.Kconfig.empty() ? derive(Here, sourceOf(Here))
                        : IsDatabase             ? fromDatabase(Path)
                                                 : fromDirectory(Here);
    Build.ModuleRoots = moduleRootsOf(Build, Here);
    if (Build.RustFiles.empty())
      Build.RustFiles =
          rustFilesByMakefiles(Build, DotConfig::read(Build.ConfigFile));
    llvm::append_range(Build.Inputs, Inputs);
    sortDistinct(Build.Inputs);
    sortDistinct(Build.RustFiles);
    keepEnvironment(Environment, State);
    return Build;
  }

private:
  /// Says each thing once, and only to a user who asked for the index.
  void tell(const std::string &Text) {
    if (!Request.Refresh && Told.insert(Text).second)
      note("{}", Text);
  }

  void tellMoves(const std::vector<std::string> &Moves) {
    for (const std::string &Move : Moves)
      tell("the build was made at another path: " + Move);
  }

  /// Empty unless \p Directory is a kernel's source or build directory.
  fs::path sourceOf(const fs::path &Directory) {
    fs::path Source = linkedSource(Directory);
    if (Source.empty())
      return isKernelSource(Directory) ? Directory : Source;
    Relocation Paths(Directory, Request.PathMaps);
    Source = Paths.follow(Source, ForcedHeader);
    tellMoves(Paths.Moves);
    if (!isDirectory(Source))
      reportMovedTree(Directory, Source);
    return isKernelSource(Source) ? fs::canonical(Source) : fs::path();
  }

  RecordedBuild locate(std::vector<RawCommand> Commands, const fs::path &Here) {
    RecordedBuild Found =
        locateBuild(std::move(Commands), Here, Request.PathMaps,
                    valueOf(Environment, "KDIR"));
    tellMoves(Found.Moves);
    llvm::append_range(Inputs, Found.Inputs);
    return Found;
  }

  KernelBuild assemble(RecordedBuild Found, const fs::path &Record) const {
    KernelBuild Build = assembleBuild(
        std::move(Found.Commands), Found.SourceRoot, Found.ObjectRoot, State);
    if (Build.Commands.empty())
      throw InputError(
          "{} has no command for a kernel C file; build the kernel "
          "first, or pass its .config to --kconfig",
          Record.string());
    if (std::ranges::none_of(Build.Commands, [](const CompileCommand &Command) {
          return isFile(Command.Arguments.back());
        }))
      reportMovedTree(Record, Build.Commands[0].Arguments.back());
    return Build;
  }

  KernelBuild fromDirectory(const fs::path &Directory) {
    llvm::append_range(Inputs, milestonesOf(Directory));
    if (isThere(Directory / DatabaseName))
      return fromDatabase(Directory / DatabaseName);
    fs::path Source = sourceOf(Directory);
    if (Source.empty() ? isDirectory(Directory / "init")
                       : wasStarted(Directory))
      return fromBuilt(Directory, Source, std::nullopt, "");
    if (Source.empty() &&
        (isFile(Directory / "Makefile") || isFile(Directory / "Kbuild")))
      if (std::vector<RawCommand> Commands = readCmdFiles(Directory);
          llvm::any_of(Commands, [](auto &One) { return One.has("-DMODULE"); }))
        if (RecordedBuild Found = locate(std::move(Commands), Directory);
            Found.IsExternalModule)
          return withKernel(std::move(Found), Directory);
    return derive(Directory, Source);
  }

  static bool wasStarted(const fs::path &Directory) {
    return isFile(Directory / "init/.main.o.cmd") ||
           isFile(Directory / "vmlinux.a") || isFile(Directory / "vmlinux");
  }

  KernelBuild fromDatabase(const fs::path &Database) {
    fs::path Here = Database.parent_path();
    Inputs.push_back(Database);
    RecordedBuild Found = locate(readDatabase(Database), Here);
    if (Found.IsExternalModule)
      return withKernel(std::move(Found), Database);
    KernelBuild Listed = assemble(std::move(Found), Database);
    fs::path Directory = Listed.ObjectRoot, Source = Listed.SourceRoot;
    llvm::append_range(Inputs, milestonesOf(Directory));
    std::string Why = whyOutdated(Listed, Database);
    // A database elsewhere, or under another name, is the user's own selection.
    bool StandsForBuild = Database.filename() == DatabaseName &&
                          (Here == Directory || Here == Source) &&
                          isFile(Directory / "include/config/auto.conf");
    if (StandsForBuild && (!Why.empty() || wasStarted(Directory)))
      return fromBuilt(Directory, isKernelSource(Source) ? Source : "",
                       std::move(Listed), Why);
    if (!Why.empty())
      warn("{}, so the commands may be out of date; make {} again", Why,
           Database.string());
    return Listed;
  }

  /// A database may lack files that the .cmd files have, and either may be out
  /// of date. \p Stale is why \p Listed is, if it is.
  KernelBuild fromBuilt(const fs::path &Directory, const fs::path &Source,
                        std::optional<KernelBuild> Listed,
                        const std::string &Stale) {
    std::optional<KernelBuild> Built;
    if (std::vector<RawCommand> Commands = readCmdFiles(Directory);
        llvm::any_of(Commands,
                     [](auto &One) { return One.has("-D__KERNEL__"); }))
      Built = assemble(locate(std::move(Commands), Directory), Directory);
    std::string Why = Stale;
    if (Built) {
      Why = whyOutdated(*Built, "");
      if (std::string Lack = whyUnfinished(Directory);
          !Lack.empty() && isFile(Directory / ".config"))
        Why = Lack;
      if (Listed && Stale.empty())
        addFiles(*Built, *Listed);
      else if (Listed && Why.empty())
        tell(Stale + "; reading the build's .cmd files instead");
      if (Listed)
        llvm::append_range(Inputs, Listed->Inputs);
    } else if (Listed) {
      Built = std::move(Listed);
    } else {
      return derive(Directory, Source);
    }
    if (Why.empty())
      return std::move(*Built);

    llvm::append_range(Inputs, Built->Inputs);
    std::string Obstacle = "the kernel's makefiles or .config are missing";
    try {
      if (!Source.empty() && isFile(Directory / ".config")) {
        tell(Why + ", so kreach works out the commands itself");
        return derive(Directory, Source);
      }
    } catch (const Failure &Error) {
      Obstacle = Error.what();
    }
    warn("{}, so files may be missing or misread until you run make; kreach "
         "cannot work out the commands itself: {}",
         Why, Obstacle);
    return std::move(*Built);
  }

  /// Paths start in the kernel, so a module is of little use without it.
  KernelBuild withKernel(RecordedBuild Module, const fs::path &Record) {
    bool IsListed = !isDirectory(Record);
    for (const char *Name : {"Makefile", "Kbuild"}) {
      Inputs.push_back((IsListed ? Record.parent_path() : Record) / Name);
      if (isNewer(Inputs.back(), IsListed ? Record : Record / "modules.order"))
        warn("{} has changed, so the module's commands may be out of date "
             "until you build it again",
             Inputs.back());
    }
    fs::path Directory = Module.ObjectRoot;
    if (!isFile(Module.SourceRoot / "init/main.c"))
      Directory = valueOf(Environment, "KDIR");
    std::optional<KernelBuild> Kernel;
    std::string Obstacle = Module.SourceRoot.string() + " has only its headers";
    try {
      if (!std::exchange(InModule, true) && isDirectory(Directory) &&
          isFile(sourceOf(Directory) / "init/main.c")) {
        tell("reading the module together with the kernel in " +
             Directory.string());
        Kernel = fromDirectory(fs::canonical(Directory));
      }
    } catch (const InputError &Error) {
      Obstacle = Error.what();
    }
    if (Kernel) {
      Module.SourceRoot = Kernel->SourceRoot;
      Module.ObjectRoot = Kernel->ObjectRoot;
    } else {
      warn(
          "the module is read without its kernel, so no syscall leads into it: "
          "{}; set KDIR to a configured tree of that kernel",
          Obstacle);
    }
    KernelBuild Own = assemble(std::move(Module), Record);
    if (!Kernel)
      return Own;
    addFiles(*Kernel, Own);
    return std::move(*Kernel);
  }

  /// A tree without a .config keeps the --kconfig that it was last given.
  std::string kconfigFor(const fs::path &Directory) {
    if (!Request.Kconfig.empty() || isFile(Directory / ".config"))
      return keepKconfig(Request.Kconfig, State);
    std::optional<std::string> Last = tryReadFile(State / "kconfig", MiB);
    tell(fmt::format("{} has no .config; using {}", Directory.string(),
                     Last ? "--kconfig " + *Last + " as before"
                          : "defconfig (choose another with --kconfig)"));
    return Last.value_or("defconfig");
  }

  KernelBuild derive(const fs::path &Directory, const fs::path &Source) {
    if (Source.empty())
      throw InputError(
          "{} is not a kernel source or build directory{}; name the "
          "top of one",
          Directory.string(),
          Request.Kconfig.empty() ? ", and has no compile_commands.json" : "");
    std::string Kconfig = kconfigFor(Directory);
    for (const auto &[Name, Value] : Environment)
      if (!getenv(Name.c_str()))
        tell(fmt::format("using {}={} as before", Name, Value));
    KernelBuild Build = deriveBuild(
        Source, chooseConfig(Directory, Kconfig, Environment, State), State,
        Request.Jobs);
    if (!Request.Kconfig.empty() &&
        tryReadFile(State / "kconfig", MiB) != Kconfig)
      writeFile(State / "kconfig", Kconfig, Durability::Cache);
    Inputs.push_back(Directory / ".config");
    if (isFile(State / Kconfig))
      Inputs.push_back(State / Kconfig);
    return Build;
  }

  const BuildRequest &Request;
  fs::path State;
  MakeVariables Environment;
  std::vector<std::string> Inputs;
  std::set<std::string> Told;
  bool InModule = false;
};

} // namespace

KernelBuild loadKernelBuild(const BuildRequest &Request) {
  std::error_code Error;
  fs::path Path = fs::canonical(Request.Path, Error);
  if (Error)
    throw InputError("cannot open {}: {}; name a kernel source or build "
                     "directory, or a compile_commands.json",
                     Request.Path.string(), Error.message());
  return BuildLoader(Request).load(Path);
}

} // namespace kreach
