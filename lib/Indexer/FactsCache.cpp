#include "FactsCache.h"
#include "kreach/Support/Parallel.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SetVector.h>

namespace kreach {
namespace {

constexpr size_t LargestSource = 256 * MiB;

Facts readOrRemove(const fs::path &Path, SymbolPool &Symbols,
                   std::mutex &Guard) {
  try {
    return readFacts(Path, Symbols, &Guard);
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
  std::vector<fs::path> Paths = entriesOf(Layout.packs());
  std::erase_if(Paths, [&](const fs::path &Path) {
    return Packs.contains(Path.filename());
  });
  std::vector<std::optional<Facts>> Outlines(Paths.size());
  inParallel(Paths.size(),
             [&](size_t Row) { Outlines[Row] = tryReadOutline(Paths[Row]); });
  for (auto [Path, Outline] : llvm::zip(Paths, Outlines)) {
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

fs::path FactsCache::packWith(uint64_t Key) const {
  const std::string *Name = Stored.lookup(Key);
  if (!Name)
    throw DamagedFile("a part of {} is missing", Layout.packs().string());
  return Layout.packs() / *Name;
}

FactsCache::CheckedFile FactsCache::examine(const std::string &Path) {
  // The stamp comes first, so that an edit in between shows as stale.
  CheckedFile Found{FileStamp::of(Path)};
  if (Found.Stamp.Size < 0)
    Found.Fingerprint = SourceFile::Absent;
  else if (std::optional<std::string> Text = tryReadFile(Path, LargestSource))
    Found.Fingerprint = Hasher.fingerprint(Path, *Text);
  return Found;
}

const FactsCache::CheckedFile &FactsCache::check(const SourceFile &Source) {
  auto [Known, IsNew] = Checked.try_emplace(Roots.absolute(Source.Path));
  if (IsNew)
    Known->second = examine(Known->first);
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

/// A file with errors is tried again: they may have come from the machine.
bool FactsCache::holds(const std::optional<Facts> &Outline) {
  return Outline && Outline->Errors.empty() && areCurrent(Outline->Inputs) &&
         areStored(Outline->Needs);
}

std::optional<Facts> FactsCache::findCurrent(const fs::path &Unit) {
  std::optional<Facts> Outline = tryReadOutline(Unit);
  return holds(Outline) ? std::move(Outline) : std::nullopt;
}

std::vector<std::optional<Facts>>
FactsCache::findCurrent(const std::vector<const CompileCommand *> &Commands) {
  std::vector<std::optional<Facts>> Outlines(Commands.size());
  inParallel(Commands.size(), [&](size_t Row) {
    Outlines[Row] = tryReadOutline(fileOf(*Commands[Row]));
  });
  for (std::optional<Facts> &Outline : Outlines)
    if (!holds(Outline))
      Outline.reset();
  return Outlines;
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

LinkInput
FactsCache::load(const std::vector<const CompileCommand *> &Commands) {
  LinkInput Input;
  std::mutex Guard;
  Input.Units.resize(Commands.size());
  inParallel(Commands.size(), [&](size_t Row) {
    const CompileCommand &Command = *Commands[Row];
    Input.Units[Row] = {Command.File, Command.Module,
                        readOrRemove(fileOf(Command), Input.Symbols, Guard)};
    Input.Units[Row].Contents.Inputs = std::vector<uint64_t>();
  });
  llvm::DenseSet<uint64_t> Unread;
  for (const LinkUnit &Unit : Input.Units)
    Unread.insert(Unit.Contents.Needs.begin(), Unit.Contents.Needs.end());
  llvm::SetVector<const std::string *> Wanted;
  for (uint64_t Key : Unread)
    if (const std::string *Name = Stored.lookup(Key))
      Wanted.insert(Name);
  inParallel(Wanted.size(), [&](size_t Row) {
    Facts Items =
        readOrRemove(Layout.packs() / *Wanted[Row], Input.Symbols, Guard);
    Table<uint64_t> Keys = Items.Keys;
    size_t Next = 0;
    std::lock_guard Lock(Guard);
    for (Body &Item : Items.Bodies)
      if (uint64_t Key = Keys[Next++]; Unread.erase(Key))
        Input.SharedBodies[Key] = std::move(Item);
    for (Record &Item : Items.Records)
      if (uint64_t Key = Keys[Next++]; Unread.erase(Key))
        Input.SharedRecords[Key] = std::move(Item);
  });
  return Input;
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
