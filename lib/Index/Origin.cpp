#include "kreach/Index/Origin.h"
#include "kreach/Support/Symbols.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <sys/stat.h>

namespace kreach {
namespace {

constexpr std::string_view OriginFormat = "origin/1";

struct OriginRow {
  Symbol Path, Kconfig, SourceRoot, ObjectRoot, ConfigFile, Arch, Version;
  uint32_t FilesInBuild;
  uint64_t Fingerprint;
};

struct StampRow {
  int64_t Modified, Size;
  uint64_t Path;
};

} // namespace

IndexLayout IndexLayout::of(const fs::path &Build, const fs::path &Chosen) {
  std::error_code Ignored;
  fs::path Directory = fs::is_regular_file(Build, Ignored)
                           ? fs::absolute(Build).parent_path()
                           : Build;
  return {fs::weakly_canonical(
      fs::absolute(Chosen.empty() ? Directory / ".kreach" : Chosen))};
}

fs::path IndexLayout::factsOf(const CompileCommand &Command) const {
  uint64_t Hash = hashBytes(Command.Directory.native());
  for (const std::string &Argument : Command.Arguments)
    Hash = mixHash(Hash, hashBytes(Argument));
  return units() / fmt::format("{}-{:016x}",
                               fs::path(Command.File).stem().string(), Hash);
}

FileStamp FileStamp::of(const std::string &Path) {
  struct stat Status{};
  if (stat(Path.c_str(), &Status) != 0)
    return {Path};
  return {Path, Status.st_mtim.tv_sec * 1'000'000'000 + Status.st_mtim.tv_nsec,
          Status.st_size};
}

Origin Origin::read(const IndexLayout &Layout) {
  TableFile File(Layout.origin(), OriginFormat);
  SymbolTable Symbols(File);
  auto Text = [&](Symbol Id) { return std::string(Symbols[Id]); };
  const OriginRow &Row = File.get<OriginRow>("origin")[0];
  Origin Read{{Text(Row.Path), Text(Row.Kconfig)},
              {Text(Row.SourceRoot), Text(Row.ObjectRoot), Text(Row.ConfigFile),
               Text(Row.Arch), Text(Row.Version)},
              Row.FilesInBuild,
              Row.Fingerprint};
  for (Symbol Id : File.get<Symbol>("only"))
    Read.Scope.Only.push_back(Text(Id));
  for (Symbol Id : File.get<Symbol>("models"))
    Read.Scope.Models.push_back(Text(Id));
  return Read;
}

void Origin::write(const IndexLayout &Layout,
                   const std::vector<FileStamp> &Inputs) const {
  SymbolPool Symbols;
  auto Id = [&](const std::string &Text) { return Symbols.intern(Text); };
  auto Ids = [&](const std::vector<std::string> &Texts) {
    std::vector<Symbol> All(Texts.size());
    std::ranges::transform(Texts, All.begin(), Id);
    return All;
  };
  std::vector<StampRow> Stamps;
  Stamps.reserve(Inputs.size());
  for (const FileStamp &Input : Inputs)
    Stamps.push_back({Input.Modified, Input.Size, Id(Input.Path)});

  TableWriter Out;
  Out.add("origin",
          std::vector<OriginRow>{
              {Id(Scope.Path), Id(Scope.Kconfig), Id(Build.SourceRoot),
               Id(Build.ObjectRoot), Id(Build.ConfigFile), Id(Build.Arch),
               Id(Build.Version), uint32_t(FilesInBuild), Fingerprint}});
  Out.add("only", Ids(Scope.Only));
  Out.add("models", Ids(Scope.Models));
  Out.add("stamps", Stamps);
  Symbols.save(Out);
  Out.write(Layout.origin(), OriginFormat);
}

std::vector<std::string> Origin::changedInputs(const IndexLayout &Layout) {
  TableFile File(Layout.origin(), OriginFormat);
  SymbolTable Symbols(File);
  std::vector<std::string> Changed;
  for (const StampRow &Row : File.get<StampRow>("stamps"))
    if (FileStamp Then{std::string(Symbols[Row.Path]), Row.Modified, Row.Size};
        FileStamp::of(Then.Path) != Then)
      Changed.push_back(Then.Path);
  return Changed;
}

KernelBuild Origin::loadBuild(const IndexLayout &Layout) const {
  return loadKernelBuild({Scope.Path, Layout.kbuild(), Scope.Kconfig});
}

} // namespace kreach
