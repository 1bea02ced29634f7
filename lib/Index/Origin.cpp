#include "kreach/Index/Origin.h"
#include "kreach/Facts/Facts.h"
#include "kreach/Index/BuildInputs.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

constexpr std::string_view OriginFormat = "origin/3";

struct OriginRow {
  Symbol Home, Path, Kconfig, SourceRoot, ObjectRoot, ConfigFile, Arch, Version;
  uint64_t FilesInBuild, Fingerprint, IndexChecksum, Installation;
};

/// Changes with the program and the kernel model that it ships.
uint64_t stampInstallation() {
  auto HashOf = [](const fs::path &File) {
    FileStamp Now = FileStamp::of(File);
    return mixHash(Now.Changed, Now.Size);
  };
  uint64_t Hash = mixHash(hashBytes(factsFormat()), HashOf("/proc/self/exe"));
  for (const fs::path &File :
       fs::directory_iterator(profilesDirectory() / "kernel"))
    Hash += HashOf(File);
  return Hash;
}

/// Calls \p Visit with the name and the value of each list in the record.
template <typename Record, typename Visitor>
void forEachList(Record &From, Visitor Visit) {
  Visit("only", From.Scope.Only);
  Visit("models", From.Scope.Models);
  Visit("path-maps", From.Scope.PathMaps);
  Visit("module-roots", From.Build.ModuleRoots);
  Visit("rust-files", From.Build.RustFiles);
}

} // namespace

bool isBuild(const fs::path &Path) {
  auto Has = [&](const char *Name) { return isThere(Path / Name); };
  return isFile(Path) || Has("compile_commands.json") || Has(".config") ||
         Has("Module.symvers") || (Has("Kconfig") && Has("arch"));
}

IndexLayout IndexLayout::of(const fs::path &Build, const fs::path &Chosen) {
  return {fs::weakly_canonical(fs::absolute(
      Chosen.empty() ? IndexScope{Build}.directory() / ".kreach" : Chosen))};
}

fs::path IndexScope::directory() const {
  return isFile(Path) ? fs::absolute(Path).parent_path() : Path;
}

void IndexScope::followCopy(const fs::path &From, const fs::path &To) {
  // The directory that held both the index and the build, and its copy.
  fs::path Old = From, New = To;
  for (; !isWithin(Path, Old); Old = Old.parent_path(), New = New.parent_path())
    if (Old.filename() != New.filename() || !Old.has_relative_path())
      return;
  auto Moved = [&](const std::string &File) {
    return fs::path(File).is_absolute() && isWithin(File, Old)
               ? New.native() + File.substr(Old.native().size())
               : File;
  };
  if (!isBuild(Moved(Path)))
    return;
  Path = Moved(Path);
  Kconfig = Moved(Kconfig);
  for (std::vector<std::string> *Files : {&Only, &Models})
    std::ranges::transform(*Files, Files->begin(), Moved);
  for (std::string &Map : PathMaps)
    Map =
        Map.substr(0, Map.find('=') + 1) + Moved(Map.substr(Map.find('=') + 1));
}

Origin Origin::read(const IndexLayout &Layout) {
  TableFile File(Layout.origin(), OriginFormat);
  SymbolTable Symbols(File);
  auto Text = [&](Symbol Id) { return std::string(Symbols[Id]); };
  const OriginRow &Row = File.get<OriginRow>("origin")[0];
  Origin Read{{Text(Row.Path), Text(Row.Kconfig)},
              {.SourceRoot = Text(Row.SourceRoot),
               .ObjectRoot = Text(Row.ObjectRoot),
               .ConfigFile = Text(Row.ConfigFile),
               .Arch = Text(Row.Arch),
               .Version = Text(Row.Version)},
              Row.FilesInBuild,
              Row.Fingerprint,
              Row.IndexChecksum};
  forEachList(Read, [&](const char *Name, auto &List) {
    for (Symbol Id : File.get<Symbol>(Name))
      List.emplace_back(Text(Id));
  });
  return Read;
}

void Origin::write(const IndexLayout &Layout, std::vector<FileStamp> Inputs,
                   const std::vector<uint64_t> &Units) const {
  SymbolPool Symbols;
  auto Id = [&](const std::string &Text) { return Symbols.intern(Text); };
  TableWriter Out(Layout.origin(), OriginFormat);
  Out.add("origin",
          std::vector<OriginRow>{
              {Id(Layout.Directory), Id(Scope.Path), Id(Scope.Kconfig),
               Id(Build.SourceRoot), Id(Build.ObjectRoot), Id(Build.ConfigFile),
               Id(Build.Arch), Id(Build.Version), FilesInBuild, Fingerprint,
               IndexChecksum, stampInstallation()}});
  forEachList(*this, [&](const char *Name, const auto &List) {
    Out.add(Name, mapped(List, Id));
  });
  Out.add("units", Units);
  saveStamps(std::move(Inputs), Out);
  Symbols.save(Out);
  Out.commit();
}

std::vector<uint64_t> Origin::readUnits(const IndexLayout &Layout) {
  return copyOf(
      TableFile(Layout.origin(), OriginFormat).get<uint64_t>("units"));
}

std::vector<std::string> Origin::changedInputs(const IndexLayout &Layout) {
  TableFile File(Layout.origin(), OriginFormat);
  SymbolTable Symbols(File);
  const OriginRow &Made = File.get<OriginRow>("origin")[0];
  IndexScope Here{Symbols[Made.Path]};
  Here.followCopy(Symbols[Made.Home], Layout.Directory);
  if (Here.Path != Symbols[Made.Path])
    return {"the place of the tree"};

  std::vector<std::string> Changed = changedFiles(File);
  if (Made.Installation != stampInstallation())
    Changed.emplace_back("kreach");
  return Changed;
}

std::vector<fs::path> inputsOf(const IndexLayout &Layout) {
  return stampedFiles(TableFile(Layout.origin(), OriginFormat));
}

KernelBuild Origin::loadBuild(const IndexLayout &Layout) const {
  return loadKernelBuild({.Path = Scope.Path,
                          .StateDirectory = Layout.kbuild(),
                          .Kconfig = Scope.Kconfig,
                          .PathMaps = Scope.PathMaps,
                          .Refresh = true});
}

} // namespace kreach
