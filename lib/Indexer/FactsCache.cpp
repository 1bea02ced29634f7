#include "FactsCache.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/STLExtras.h>
#include <utility>

namespace kreach {
namespace {

constexpr size_t LargestSource = 256 * MiB;

Facts readOrRemove(const fs::path &Path, SymbolPool &Symbols) {
  try {
    return readFacts(Path, Symbols);
  } catch (const DamagedFile &) {
    fs::remove(Path);
    throw;
  }
}

std::optional<Facts> tryReadOutline(const fs::path &Path) {
  try {
    return fs::exists(Path) ? std::optional(readFactsOutline(Path))
                            : std::nullopt;
  } catch (const DamagedFile &) {
    fs::remove(Path);
    return std::nullopt;
  }
}

} // namespace

uint64_t hashCommand(const CompileCommand &Command, const KernelBuild &Build) {
  TreeRoots Roots{Build.SourceRoot, Build.ObjectRoot};
  uint64_t Hash =
      mixHash(hashBytes(Command.File),
              hashBytes(Roots.portable(Command.Directory.native())));
  for (std::string_view Word : Command.Arguments) {
    size_t Path = std::min(Word.find('/'), Word.size());
    Hash = mixHash(mixHash(Hash, hashBytes(Word.substr(0, Path))),
                   hashBytes(Roots.portable(Word.substr(Path))));
  }
  return Hash;
}

FactsCache::FactsCache(const IndexLayout &Layout, const KernelBuild &Build)
    : Layout(Layout), Build(Build), Roots{Build.SourceRoot, Build.ObjectRoot},
      Hasher(Build.ObjectRoot) {
  rescan();
}

fs::path FactsCache::fileOf(const CompileCommand &Command) const {
  constexpr size_t LongestStem = 100;
  return Layout.units() /
         fmt::format(
             "{}-{:016x}",
             fs::path(Command.File).stem().string().substr(0, LongestStem),
             hashCommand(Command, Build));
}

void FactsCache::rescan() {
  for (const fs::path &Path : entriesOf(Layout.packs())) {
    if (Packs.contains(Path.filename()))
      continue;
    std::optional<Facts> Outline = tryReadOutline(Path);
    if (!Outline)
      continue;
    auto &[Name, Contents] = *Packs.try_emplace(Path.filename()).first;
    for (uint64_t Key : Outline->Keys)
      Stored.try_emplace(Key, &Name);
    for (SourceFile &Source : Outline->Sources)
      Sources.try_emplace(keyOf(Source), std::move(Source));
    Contents = std::move(Outline->Keys);
  }
}

std::vector<std::string> FactsCache::packs() const {
  auto Names = llvm::make_first_range(Packs);
  return {Names.begin(), Names.end()};
}

const FactsCache::CheckedFile &FactsCache::check(const SourceFile &Source) {
  std::string Path = Roots.absolute(Source.Path);
  auto [Known, IsNew] = Checked.try_emplace(Path);
  if (IsNew) {
    // The stamp comes first, so that an edit in between shows as stale.
    Known->second.Stamp = FileStamp::of(Path);
    if (Known->second.Stamp.Size < 0)
      Known->second.Fingerprint = SourceFile::Absent;
    else if (std::optional<std::string> Text = tryReadFile(Path, LargestSource))
      Known->second.Fingerprint = Hasher.fingerprint(Path, *Text);
  }
  return Known->second;
}

bool FactsCache::areCurrent(const std::vector<uint64_t> &Inputs) {
  return std::ranges::all_of(Inputs, [&](uint64_t Key) {
    if (auto Known = IsCurrent.find(Key); Known != IsCurrent.end())
      return Known->second;
    auto Source = Sources.find(Key);
    return Source != Sources.end() &&
           (IsCurrent[Key] = check(Source->second).Fingerprint ==
                             Source->second.Fingerprint);
  });
}

bool FactsCache::areStored(const std::vector<uint64_t> &Keys) const {
  return std::ranges::all_of(
      Keys, [&](uint64_t Key) { return Stored.contains(Key); });
}

std::optional<Facts> FactsCache::findCurrent(const fs::path &Unit) {
  std::optional<Facts> Outline = tryReadOutline(Unit);
  // A file with errors is tried again: they may have come from the machine.
  bool Holds = Outline && Outline->Errors.empty() &&
               areCurrent(Outline->Inputs) && areStored(Outline->Needs);
  return Holds ? std::move(Outline) : std::nullopt;
}

void FactsCache::listPacks(const Facts &Unit,
                           std::set<std::string_view> &Names) const {
  llvm::SmallDenseSet<const std::string *, 64> Found;
  for (const std::vector<uint64_t> *Keys : {&Unit.Needs, &Unit.Inputs})
    for (uint64_t Key : *Keys)
      if (const std::string *Name = Stored.lookup(Key);
          Found.insert(Name).second)
        Names.insert(*Name);
}

std::vector<FileStamp>
FactsCache::stampsOf(const llvm::DenseSet<uint64_t> &Inputs) {
  std::vector<FileStamp> Stamps;
  for (uint64_t Key : Inputs)
    if (auto Source = Sources.find(Key); Source != Sources.end()) {
      const auto &[Stamp, Fingerprint] = check(Source->second);
      // What is no regular file has no text to compare.
      bool Differs = Fingerprint && Fingerprint != Source->second.Fingerprint;
      Stamps.push_back(Differs ? FileStamp::outdated(Stamp.Path) : Stamp);
    }
  std::ranges::sort(Stamps, {}, &FileStamp::Path);
  return Stamps;
}

void FactsCache::readPack(const std::string &Name) {
  Facts Items = readOrRemove(Layout.packs() / Name, Loaded.Input.Symbols);
  Table<uint64_t> Keys = Items.Keys;
  size_t Next = 0;
  for (Body &Item : Items.Bodies)
    if (uint64_t Key = Keys[Next++]; Loaded.Unread.erase(Key))
      Loaded.Input.SharedBodies[Key] = std::move(Item);
  for (Record &Item : Items.Records)
    if (uint64_t Key = Keys[Next++]; Loaded.Unread.erase(Key))
      Loaded.Input.SharedRecords[Key] = std::move(Item);
}

void FactsCache::read(const std::vector<const CompileCommand *> &Commands,
                      const std::stop_token &Stop) {
  for (const CompileCommand *Command : Commands) {
    if (Stop.stop_requested() || Loaded.Units.contains(Command))
      continue;
    Facts Unit = readOrRemove(fileOf(*Command), Loaded.Input.Symbols);
    for (uint64_t Key : Unit.Needs)
      if (Loaded.Needed.insert(Key).second)
        Loaded.Unread.insert(Key);
    Unit.Inputs = {};
    Loaded.Units[Command] = std::move(Unit);
  }
  auto IsUnread = [&](uint64_t Key) { return Loaded.Unread.contains(Key); };
  for (const auto &[Name, Contents] : Packs)
    if (!Stop.stop_requested() && std::ranges::any_of(Contents, IsUnread))
      readPack(Name);
}

void FactsCache::readAhead(const std::vector<const CompileCommand *> &Commands,
                           const std::stop_token &Stop) noexcept {
  try {
    read(Commands, Stop);
  } catch (...) {
    Loaded.Trouble = std::current_exception();
  }
}

LinkInput
FactsCache::load(const std::vector<const CompileCommand *> &Commands) {
  if (Loaded.Trouble)
    std::rethrow_exception(Loaded.Trouble);
  read(Commands, {});
  Reading All = std::exchange(Loaded, {});
  for (const CompileCommand *Command : Commands)
    All.Input.Units.push_back(
        {Command->File, Command->Module, std::move(All.Units[Command])});
  return std::move(All.Input);
}

void FactsCache::removeUnused() {
  std::set<fs::path> Wanted;
  for (const CompileCommand &Command : Build.Commands)
    Wanted.insert(fileOf(Command));
  llvm::DenseSet<uint64_t> Needed;
  for (const fs::path &Path : entriesOf(Layout.units())) {
    if (std::optional<Facts> Unit =
            Wanted.contains(Path) ? tryReadOutline(Path) : std::nullopt) {
      Needed.insert(Unit->Needs.begin(), Unit->Needs.end());
      Needed.insert(Unit->Inputs.begin(), Unit->Inputs.end());
    } else {
      fs::remove(Path);
    }
  }
  for (const auto &[Name, Contents] : Packs)
    if (std::ranges::none_of(
            Contents, [&](uint64_t Key) { return Needed.contains(Key); }))
      fs::remove(Layout.packs() / Name);
}

} // namespace kreach
