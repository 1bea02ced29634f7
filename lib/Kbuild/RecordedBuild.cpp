#include "RecordedBuild.h"
#include "ExternalModule.h"
#include "Relocation.h"
#include "kreach/Kbuild/DotConfig.h"
#include "kreach/Support/Console.h"
#include <algorithm>
#include <llvm/ADT/STLExtras.h>

namespace kreach {
namespace {

constexpr const char *Images[] = {"vmlinux.a", "vmlinux.o", "vmlinux"};
constexpr const char *SyncedConfig = "include/config/auto.conf",
                     *ConfigHeader = "include/generated/autoconf.h";

/// One that shows where the kernel is. Host tools run in other directories, and
/// so may modules. Its response files are read, but its paths are as recorded.
RawCommand typicalCommand(const std::vector<RawCommand> &Commands,
                          const fs::path &Here) {
  constexpr int Ideal = 7;
  Relocation Unmoved(Here, {});
  std::set<std::string> Unused;
  RawCommand Best;
  int BestScore = -1;
  for (size_t I = 0; I < Commands.size() && BestScore < Ideal; ++I) {
    RawCommand Command = Commands[I];
    Unmoved.apply(Command, Unused);
    int Score = 4 * Command.has("-D__KERNEL__") + 2 * !Command.has("-DMODULE") +
                !Command.forcedHeader().empty();
    if (Score > BestScore) {
      Best = std::move(Command);
      BestScore = Score;
    }
  }
  return Best;
}

/// Where the command says that the source tree is; empty if it does not.
fs::path statedSourceRoot(const RawCommand &Command) {
  std::string Header = Command.forcedHeader();
  return Header.empty() ? fs::path()
                        : normalPath(Command.Directory / Header / "../../..");
}

bool isExternalModule(const RawCommand &Typical, const fs::path &Here) {
  fs::path Source = statedSourceRoot(Typical);
  return Typical.has("-DMODULE") && !Source.empty() &&
         !isFile(Here / ForcedHeader) && !isFile(Here / ConfigHeader) &&
         (isWithin(Typical.Source, Here) ||
          (!isWithin(Typical.Source, Source) &&
           !isWithin(Typical.Source, Typical.objectRoot())));
}

/// Follows the source tree, the build directory and each module outside them.
void followRoots(Relocation &Paths, const std::vector<RawCommand> &Commands,
                 const RawCommand &Typical, const fs::path &Here) {
  fs::path Objects = Typical.objectRoot(), Source = statedSourceRoot(Typical);
  if (!Source.empty())
    Source = Paths.follow(Source, ForcedHeader);
  else if (isWithin(Typical.Source, Objects))
    Paths.follow(Objects,
                 normalPath(Typical.Source).lexically_relative(Objects));
  Objects = Paths.follow(Objects, isFile(Objects / ConfigHeader) ? ConfigHeader
                                                                 : ".config");
  if (!isDirectory(Objects) && Source != Here && isDirectory(Source) &&
      !Typical.has("-DMODULE"))
    Paths.add(Objects, Here);

  std::set<fs::path> Seen;
  for (const RawCommand &Command : Commands)
    if (fs::path File = normalPath(Command.Source);
        Seen.insert(File.parent_path()).second && Command.has("-DMODULE") &&
        !isWithin(File, statedSourceRoot(Typical)) &&
        !isWithin(File, Typical.objectRoot()))
      Paths.follow(File.parent_path(), File.filename());
}

fs::file_time_type newestOf(const std::vector<fs::path> &Files) {
  auto Newest = fs::file_time_type::min();
  std::error_code Missing;
  for (const fs::path &File : Files)
    Newest = std::max(Newest, fs::last_write_time(File, Missing));
  return Newest;
}

bool isConfigSynced(const fs::path &Directory) {
  if (!isFile(Directory / SyncedConfig) || !isFile(Directory / ".config"))
    return true;
  DotConfig Wanted = DotConfig::read(Directory / ".config"),
            Built = DotConfig::read(Directory / SyncedConfig);
  auto OnlyIn = [](const DotConfig &One, const DotConfig &Other) {
    return std::ranges::any_of(One.Values, [&](const auto &Entry) {
      return One.isOn(Entry.first) && Other.value(Entry.first) != Entry.second;
    });
  };
  return !OnlyIn(Wanted, Built) && !OnlyIn(Built, Wanted);
}

/// The files that decide what is compiled, and how. Some may not exist.
std::set<std::string> rulesOf(const KernelBuild &Build) {
  const fs::path &Root = Build.SourceRoot;
  std::set<fs::path> Directories = {"", fs::path("arch") / Build.Arch};
  for (const CompileCommand &Command : Build.Commands)
    for (fs::path Up = fs::path(Command.File).parent_path();
         Up.filename() != ".." && Directories.insert(Up).second;)
      Up = Up.parent_path();
  std::set<std::string> Rules = {Build.ObjectRoot / SyncedConfig};
  for (const fs::path &Directory : Directories)
    for (const char *Name : {"Makefile", "Kbuild"})
      Rules.insert(normalPath(Root / Directory / Name));
  for (const std::string &File : readKconfigList(Build.ObjectRoot))
    Rules.insert(Root / File);
  for (const fs::path &Entry : entriesOf(Root / "scripts"))
    if (Entry.stem() == "Makefile")
      Rules.insert(Entry);
  return Rules;
}

} // namespace

RecordedBuild locateBuild(std::vector<RawCommand> Commands,
                          const fs::path &Here,
                          const std::vector<std::string> &PathMaps,
                          const fs::path &Kernel) {
  RawCommand Typical = typicalCommand(Commands, Here);
  RecordedBuild Found{.IsExternalModule = isExternalModule(Typical, Here)};
  Relocation Paths(Here, PathMaps);
  followRoots(Paths, Commands, Typical, Here);
  std::set<std::string> ResponseFiles;
  if (fs::path Stated = Typical.objectRoot(); Found.IsExternalModule &&
                                              !Kernel.empty() &&
                                              !isDirectory(Paths.map(Stated))) {
    fs::path Linked = linkedSource(Kernel);
    Paths.add(Stated, Kernel);
    Paths.add(statedSourceRoot(Typical), Linked.empty() ? Kernel : Linked);
  }
  for (RawCommand &Command : Commands) {
    Paths.apply(Command, ResponseFiles);
    if (!Command.Record.empty())
      Found.Inputs.push_back(Command.Record);
  }
  llvm::append_range(Found.Inputs, ResponseFiles);
  for (const std::string &File : ResponseFiles)
    if (!isFile(File))
      warn("the response file {} does not exist, so its flags are missing",
           File);

  Typical = typicalCommand(Commands, Here);
  if (Found.IsExternalModule && Typical.objectRoot() == Here) {
    Typical.Directory =
        Kernel.empty() ? findKernelOfModule(Here, Typical) : Kernel;
    for (RawCommand &Command : Commands) {
      Command.Directory = Typical.Directory;
      if (!isFile(Command.Source))
        Command.Source = Command.Directory / Command.Words.back();
    }
  }
  fs::path Objects = Typical.objectRoot(), Source = statedSourceRoot(Typical);
  if (Source.empty() && isDirectory(linkedSource(Objects)))
    Source = linkedSource(Objects);
  if (Source.empty())
    Source = Objects;
  for (const fs::path &Root : {Source, Objects})
    if (!isDirectory(Root))
      reportMovedTree(Here, Root);
  Found.SourceRoot = fs::canonical(Source);
  Found.ObjectRoot = fs::canonical(Objects);
  Found.Commands = std::move(Commands);
  Found.Moves = std::move(Paths.Moves);
  return Found;
}

std::vector<std::string> milestonesOf(const fs::path &Directory) {
  std::vector<std::string> Files;
  for (const char *Name :
       {"compile_commands.json", ".config", SyncedConfig,
        "include/config/auto.conf.cmd", "modules.order", "Module.symvers"})
    Files.push_back(Directory / Name);
  for (const char *Name : Images)
    Files.push_back(Directory / Name);
  return Files;
}

std::string whyUnfinished(const fs::path &Directory) {
  if (llvm::none_of(Images,
                    [&](auto Name) { return isFile(Directory / Name); }))
    return "the build did not finish";
  auto IsModule = [](const auto &Option) { return Option.second == "m"; };
  // `make bzImage` leaves the modules of an earlier config in place.
  if (llvm::any_of(DotConfig::read(Directory / ".config").Values, IsModule) &&
      (!hasBuiltModules(Directory) ||
       newestOf({Directory / SyncedConfig}) >
           newestOf(
               {Directory / "modules.order", Directory / "Module.symvers"})))
    return "the modules were not built";
  return "";
}

std::string whyOutdated(KernelBuild &Build, const fs::path &Database) {
  std::set<std::string> Rules = rulesOf(Build);
  llvm::append_range(Build.Inputs, Rules);
  const fs::path &Root = Build.ObjectRoot;
  // Without this file, kbuild did not make the commands from these makefiles.
  if (!isFile(Root / SyncedConfig))
    return "";
  if (!isConfigSynced(Root))
    return ".config has changed since the build";
  fs::file_time_type Image = newestOf({Root / Images[0], Root / Images[1],
                                       Root / Images[2]}),
                     Made = Database.empty()
                                ? std::max(Image,
                                           newestOf({Root / "modules.order"}))
                                : newestOf({Database});
  if (Database.empty() && newestOf({Root / SyncedConfig}) > Image)
    return "the kernel was not linked again after .config changed";
  for (const std::string &File : Rules)
    if (newestOf({File}) > Made)
      return fmt::format("{} has changed since {}", File,
                         Database.empty() ? "the build"
                                          : Database.string() + " was made");
  return "";
}

} // namespace kreach
