#include "SharedCache.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {
namespace {

void markUsed(const fs::path &Path) {
  std::error_code Ignored;
  fs::last_write_time(Path, fs::file_time_type::clock::now(), Ignored);
}

void copyFacts(const fs::path &From, const fs::path &To) {
  constexpr size_t LargestFacts = 2048 * MiB;
  writeFile(To, readFile(From, LargestFacts), Durability::Cache);
}

/// A name in the shared cache, and that of any pack, stands for its contents.
void copyIfMissing(const fs::path &From, const fs::path &To) {
  if (fs::exists(To))
    markUsed(To);
  else
    copyFacts(From, To);
}

/// Damage that only linking found would be fetched again on every attempt.
bool keepIfWhole(const fs::path &Path) {
  try {
    SymbolPool Symbols;
    readFacts(Path, Symbols);
    return true;
  } catch (const DamagedFile &) {
    fs::remove(Path);
    return false;
  }
}

} // namespace

SharedCache::SharedCache(const fs::path &Directory, const IndexLayout &Local,
                         const KernelBuild &Build)
    : Shared{Directory / "kreach-cache"}, Local(Local), Build(Build) {}

std::string SharedCache::prefixOf(const CompileCommand &Command) const {
  return fmt::format("{:016x}-", hashCommand(Command, Build));
}

void SharedCache::fetch(const std::vector<const CompileCommand *> &Commands,
                        const FactsCache &To) {
  FileLock Lock = FileLock::acquire(Shared.lock());
  FactsCache Kept(Shared, Build);
  std::set<std::string> Units;
  for (const fs::path &Path : entriesOf(Shared.units()))
    Units.insert(Path.filename());

  std::set<std::string_view> Packs;
  for (const CompileCommand *Command : Commands) {
    std::string Prefix = prefixOf(*Command);
    for (auto Name = Units.lower_bound(Prefix);
         Name != Units.end() && Name->starts_with(Prefix); ++Name) {
      fs::path Path = Shared.units() / *Name;
      if (std::optional<Facts> Unit = Kept.findCurrent(Path);
          Unit && keepIfWhole(Path)) {
        Kept.listPacks(*Unit, Packs);
        copyFacts(Path, To.fileOf(*Command));
        markUsed(Path);
        break;
      }
    }
  }
  for (std::string_view Name : Packs) {
    if (!keepIfWhole(Shared.packs() / Name))
      continue;
    copyIfMissing(Shared.packs() / Name, Local.packs() / Name);
    markUsed(Shared.packs() / Name);
  }
}

void SharedCache::store(const std::vector<const CompileCommand *> &Commands,
                        FactsCache &From, uint64_t Limit) {
  FileLock Lock = FileLock::acquire(Shared.lock());
  makeIgnoredDirectory(Shared.Directory);
  std::set<std::string_view> Packs;
  for (const CompileCommand *Command : Commands) {
    fs::path Path = From.fileOf(*Command);
    if (std::optional<Facts> Unit = From.findCurrent(Path)) {
      From.listPacks(*Unit, Packs);
      copyIfMissing(Path, Shared.units() /
                              fmt::format("{}{:016x}", prefixOf(*Command),
                                          hashBytes(bytesOf(Unit->Inputs))));
    }
  }
  // Last, so that a pack outlives the units that need it.
  for (std::string_view Name : Packs)
    copyIfMissing(Local.packs() / Name, Shared.packs() / Name);
  trim(Limit);
}

void SharedCache::trim(uint64_t Limit) const {
  std::vector<std::pair<fs::file_time_type, fs::path>> Files;
  for (const fs::path &Directory : {Shared.units(), Shared.packs()})
    for (const fs::path &Path : entriesOf(Directory))
      Files.emplace_back(fs::last_write_time(Path), Path);
  std::ranges::sort(Files, std::greater<>());
  uint64_t Total = 0;
  for (const auto &[Used, Path] : Files) {
    Total += fs::file_size(Path);
    if (Total > Limit)
      fs::remove(Path);
  }
}

} // namespace kreach
