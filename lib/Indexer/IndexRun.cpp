#include "IndexRun.h"
#include "Analyses.h"
#include "SharedCache.h"
#include "kreach/Model/KernelModel.h"
#include "kreach/Parse/Workers.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Threading.h>

namespace kreach {
namespace {

std::vector<const CompileCommand *>
selectCommands(const KernelBuild &Build, const std::vector<std::string> &Only) {
  std::vector<bool> Chosen(Build.Commands.size(), Only.empty());
  for (fs::path Part : Only) {
    if (Part.is_absolute())
      Part = fs::weakly_canonical(Part).lexically_relative(Build.SourceRoot);
    std::string Prefix = (Part / "").lexically_normal();
    if (Prefix == "." || Prefix == "./")
      Prefix.clear();
    bool Matched = false;
    for (size_t I = 0; I < Chosen.size(); ++I)
      if (const std::string &File = Build.Commands[I].File;
          File.starts_with(Prefix) ||
          (File.size() + 1 == Prefix.size() && Prefix.starts_with(File)))
        Chosen[I] = Matched = true;
    if (!Matched)
      throw InputError("--only {}: this config builds no C file there; give a "
                       "directory or file "
                       "relative to the source root, such as net/ipv4",
                       Part.string());
  }
  std::vector<const CompileCommand *> Commands;
  for (size_t I = 0; I < Chosen.size(); ++I)
    if (Chosen[I])
      Commands.push_back(&Build.Commands[I]);
  return Commands;
}

/// Headers read differently under other flags (-DMODULE, -DDEBUG), so files
/// with the same flags are parsed in a row.
void groupByFlags(std::vector<const CompileCommand *> &Commands) {
  llvm::DenseMap<const CompileCommand *, uint64_t> Flags;
  for (const CompileCommand *Command : Commands)
    for (llvm::StringRef Word : Command->Arguments)
      if (Word.starts_with("-") && !Word.starts_with("-I") &&
          !Word.contains("KBUILD_"))
        Flags[Command] = mixHash(Flags[Command], hashBytes(Word));
  std::ranges::stable_sort(Commands, {}, [&](const CompileCommand *Command) {
    return Flags[Command];
  });
}

FactsCache openFacts(const IndexLayout &Layout, const KernelBuild &Build,
                     bool Emptied) {
  if (Emptied) {
    fs::remove_all(Layout.units());
    fs::remove_all(Layout.packs());
  }
  return {Layout, Build};
}

/// \p Wanted is 0 for all.
unsigned useCores(unsigned Wanted) {
  llvm::parallel::strategy = llvm::hardware_concurrency(Wanted);
  return llvm::parallel::strategy.compute_thread_count();
}

uint64_t hashInputs(const Facts &Unit) {
  return mixHash(hashBytes(bytesOf(Unit.Inputs)), hashBytes(Unit.Errors));
}

uint64_t hashFile(const fs::path &File) {
  return hashBytes(tryReadFile(File, 1024 * MiB).value_or(""));
}

uint64_t fingerprintOf(uint64_t Settings, const std::vector<uint64_t> &Units) {
  return mixHash(Settings, hashBytes(bytesOf(Units)));
}

class IndexRun {
public:
  IndexRun(const IndexLayout &Layout, const IndexOptions &Options)
      : Layout(Layout), Options(Options), Jobs(useCores(Options.Jobs)),
        Model(Options.Scope.Models),
        Build(loadKernelBuild({.Path = Options.Scope.Path,
                               .StateDirectory = Layout.kbuild(),
                               .Kconfig = Options.Scope.Kconfig,
                               .Jobs = Jobs,
                               .PathMaps = Options.Scope.PathMaps,
                               .Refresh = Options.Refresh})),
        Commands(selectCommands(Build, Options.Scope.Only)),
        Cache(openFacts(Layout, Build, Options.Rebuild)) {}

  IndexReport run() {
    std::vector<FileStamp> Stamps = stampSettings();
    Report.Files = Commands.size();
    std::vector<const CompileCommand *> Missing = withoutFacts(Commands);
    rememberFacts(Missing);
    if (!Missing.empty() && !Options.Rebuild)
      useSharedCache([&](SharedCache &Shared) {
        Shared.fetch(Missing, Cache);
        Cache.rescan();
        size_t Before = Missing.size();
        Missing = withoutFacts(Missing);
        Report.Reused = Before - Missing.size();
      });
    Report.Parsed = Missing.size();
    if (Report.Parsed)
      parse(std::move(Missing));
    useSharedCache([&](SharedCache &Shared) {
      Shared.store(Commands, Cache, Options.SharedCacheMiB * uint64_t(MiB));
    });
    uint64_t Settings = surveyFacts();
    bringIndexUpToDate(Settings);
    Origin Made{Options.Scope, Build, Build.Commands.size(),
                fingerprintOf(Settings, UnitHashes)};
    Made.IndexChecksum = TableFile(Layout.index(), IndexFormat).checksum();
    appendRows(Stamps, Cache.stampsOf(Inputs));
    // A file that is missing, or that crashed Clang, has left no Inputs.
    for (const CompileCommand *Command : Commands)
      if (Problems.contains(Command->File))
        Stamps.push_back(
            FileStamp::of(Command->Directory / Command->Arguments.back()));
    Made.write(Layout, std::move(Stamps), UnitHashes);
    // That reads all the facts, so it waits until they are linked anyway.
    if ((Report.Parsed || Report.Reused) && !Report.Updated)
      Cache.removeUnused();
    return Report;
  }

private:
  static int64_t now() {
    return std::chrono::nanoseconds(
               std::chrono::system_clock::now().time_since_epoch())
        .count();
  }

  /// The files of the tree that the model has the analyses read.
  std::vector<std::string> tablesInTree() const {
    std::vector<std::string> Tables;
    for (const model::SyscallAbi &Abi : Model.Syscalls)
      for (const std::string &Table : Abi.Tables)
        Tables.push_back(Build.SourceRoot / Table);
    return Tables;
  }

  /// All that the index depends on besides C text.
  std::vector<FileStamp> stampSettings() const {
    std::vector<std::string> Paths = Build.Inputs;
    appendRows(Paths, Model.UserFiles);
    appendRows(Paths, tablesInTree());
    Paths.push_back(Layout.options());
    if (!Build.ConfigFile.empty())
      Paths.push_back(Build.ConfigFile);
    std::vector<FileStamp> Stamps;
    Stamps.reserve(Paths.size());
    for (const std::string &Path : Paths) {
      FileStamp Stamp = FileStamp::of(Path);
      // It may have been saved after this run read it.
      bool IsLate = Started < Stamp.Changed && Stamp.Changed <= now() &&
                    !isWithin(Path, Layout.Directory);
      Stamps.push_back(IsLate ? FileStamp::outdated(Path) : Stamp);
    }
    return Stamps;
  }

  std::vector<const CompileCommand *>
  withoutFacts(const std::vector<const CompileCommand *> &Among) {
    std::vector<const CompileCommand *> Missing;
    std::vector<std::optional<Facts>> Found = Cache.findCurrent(Among);
    for (auto [Command, Unit] : llvm::zip(Among, Found))
      if (Unit)
        Outlines[Command] = std::move(*Unit);
      else
        Missing.push_back(Command);
    return Missing;
  }

  /// An update compares the new facts with those that they replace.
  void rememberFacts(const std::vector<const CompileCommand *> &Outdated) {
    constexpr size_t MostEdited = 64;
    if (Outdated.size() > MostEdited)
      return;
    for (const CompileCommand *Command : Outdated)
      try {
        Replaced.try_emplace(Command, Cache.fileOf(*Command));
      } catch (const DamagedFile &) {
        continue;
      }
  }

  /// The index does not depend on the shared cache, so its troubles only warn.
  void useSharedCache(const std::function<void(SharedCache &)> &Use) {
    const char *Directory = Options.SharedCache.empty()
                                ? std::getenv("KREACH_CACHE")
                                : Options.SharedCache.c_str();
    if (!Directory || !*Directory)
      return;
    try {
      SharedCache Shared(Directory, Layout, Build);
      Use(Shared);
    } catch (const std::runtime_error &Error) {
      warn("going on without the shared cache: {}", Error.what());
    }
  }

  void parse(std::vector<const CompileCommand *> Missing) {
    groupByFlags(Missing);
    std::vector<ParseRequest> Requests;
    Requests.reserve(Missing.size());
    for (const CompileCommand *Command : Missing)
      Requests.push_back({Command->Arguments,
                          Command->Directory,
                          Build.SourceRoot,
                          Build.ObjectRoot,
                          Cache.fileOf(*Command),
                          Layout.packs(),
                          {},
                          {},
                          Options.Plain});
    auto OnReply = [&](size_t Request, const ParseReply &Reply) {
      Report.Shared += Reply.Route == ParseRoute::Shared;
      if (Options.Verbose && !Reply.Reason.empty())
        note("{}: {}: {}", Missing[Request]->File,
             Reply.Route == ParseRoute::Alone ? "parsed alone"
                                              : "headers parsed again",
             Reply.Reason);
    };

    note("parsing {} of {}", Missing.size(), counted(Commands.size(), "file"));
    Progress Parsing("parsing", Missing.size());
    WorkerOptions Limits{Jobs, std::chrono::seconds(Options.TimeoutSeconds),
                         Cache.packs(), OnReply};
    runWorkers(Requests, Limits,
               [&](size_t Request, const std::string &Problem) {
                 if (Problem.empty())
                   Outlines[Missing[Request]] =
                       readFactsOutline(Requests[Request].Output);
                 else
                   Problems[Missing[Request]->File] = Problem;
                 Parsing.advance();
               });
    Cache.rescan();
  }

  /// Returns a hash of all that the index depends on, but for the units' text.
  uint64_t surveyFacts() {
    uint64_t Hash = Maker;
    for (const std::string &File : tablesInTree())
      Hash = mixHash(Hash, hashFile(File));
    for (const CompileCommand *Command : Commands) {
      Hash =
          mixHash(Hash, hashBytes(Cache.fileOf(*Command).filename().string() +
                                  Command->Module));
      auto Found = Outlines.find(Command);
      if (Found == Outlines.end())
        continue;
      const Facts &Unit = Found->second;
      Inputs.insert(Unit.Inputs.begin(), Unit.Inputs.end());
      if (!Unit.Errors.empty())
        Problems[Command->File] = splitLines(Unit.Errors)[0];
      if (Unit.Inputs.empty())
        continue;
      Parsed.push_back(Command);
      UnitHashes.push_back(hashInputs(Unit));
    }
    for (const auto &[File, Problem] : Problems)
      Hash = mixHash(Hash, hashBytes(File + Problem));
    if (Parsed.empty())
      throw Failure("no file could be parsed ({}); check that the build's "
                    "files are in place",
                    Problems.empty() ? "the build has none"
                                     : Problems.begin()->second);
    return Hash;
  }

  /// The units whose text differs from what the index was made of. Throws
  /// NeedsLink if anything else does.
  std::vector<uint32_t> editedUnits(uint64_t Settings) const {
    Origin Earlier = Origin::read(Layout);
    std::vector<uint64_t> Hashes = Origin::readUnits(Layout);
    if (Earlier.Fingerprint != fingerprintOf(Settings, Hashes) ||
        Hashes.size() != Parsed.size() ||
        Earlier.IndexChecksum !=
            TableFile(Layout.index(), IndexFormat).checksum())
      throw NeedsLink("the files, their flags, the model or kreach changed");
    std::vector<uint32_t> Edited;
    for (uint32_t Unit = 0; Unit < Parsed.size(); ++Unit) {
      if (Hashes[Unit] == UnitHashes[Unit])
        continue;
      auto Old = Replaced.find(Parsed[Unit]);
      if (Old == Replaced.end() ||
          hashInputs(Old->second.Contents) != Hashes[Unit])
        throw NeedsLink("many files changed, or an earlier run was cut short");
      Edited.push_back(Unit);
    }
    return Edited;
  }

  void update(const std::vector<uint32_t> &Edited) {
    std::map<uint32_t, FactsFile> Before;
    for (uint32_t Unit : Edited)
      Before.emplace(Unit, std::move(Replaced.at(Parsed[Unit])));
    auto IsNeededElsewhere = [&](uint64_t Key) {
      for (auto [Unit, Command] : llvm::enumerate(Parsed))
        if (!llvm::is_contained(Edited, Unit) &&
            std::ranges::binary_search(Outlines.at(Command).Needs, Key))
          return true;
      return false;
    };
    Report.Summarised = updateIndex(
        Layout, std::move(Before),
        {[&](uint32_t Unit) { return Cache.fileOf(*Parsed.at(Unit)); },
         [&](uint64_t Key) { return Cache.packWith(Key); }, IsNeededElsewhere},
        Model);
  }

  std::optional<TableFile> lastIndex() const {
    try {
      if (Options.Rebuild)
        return std::nullopt;
      return TableFile(Layout.index(), IndexFormat);
    } catch (const DamagedFile &) {
      return std::nullopt;
    }
  }

  /// Damage to the last index shows only when that part is read.
  void linkAll() {
    auto Write = [&](LinkInput Input, const TableFile *Last) {
      Model.Unmatched.clear();
      Report.Summarised = writeIndex(
          Layout, std::move(Input), Model, Build,
          {mapped(Commands, &CompileCommand::File), Problems}, Maker, Last);
    };
    std::optional<TableFile> Last = lastIndex();
    LinkInput Input = Cache.load(Parsed);
    try {
      Write(std::move(Input), Last ? &*Last : nullptr);
    } catch (const DamagedFile &) {
      if (!Last)
        throw;
      Write(Cache.load(Parsed), nullptr);
    }
  }

  void bringIndexUpToDate(uint64_t Settings) {
    try {
      if (!Options.Rebuild) {
        std::vector<uint32_t> Edited = editedUnits(Settings);
        if (Edited.empty())
          return TableFile(Layout.index(), IndexFormat).verifyAll();
        update(Edited);
        Report.Linked = Report.Updated = true;
        return;
      }
    } catch (const NeedsLink &Why) {
      if (Options.Verbose)
        note("an update will not do: {}", Why.what());
    } catch (const DamagedFile &Why) {
      if (Options.Verbose)
        note("there is no index to update: {}", Why.what());
    }
    Outlines.clear();
    note("linking {}", counted(Parsed.size(), "file"));
    linkAll();
    Report.Linked = true;
  }

  const IndexLayout &Layout;
  const IndexOptions &Options;
  int64_t Started = now();
  unsigned Jobs;
  KernelModel Model;
  KernelBuild Build;
  std::vector<const CompileCommand *> Commands, Parsed;
  FactsCache Cache;
  uint64_t Maker =
      mixHash(mixHash(Model.Fingerprint, hashFile("/proc/self/exe")),
              hashBytes(factsFormat() + Build.Arch));
  IndexReport Report;
  std::unordered_map<const CompileCommand *, Facts> Outlines;
  std::map<const CompileCommand *, FactsFile> Replaced;
  /// One for each of Parsed.
  std::vector<uint64_t> UnitHashes;
  llvm::DenseSet<uint64_t> Inputs;
  std::map<std::string, std::string> Problems;
};

} // namespace

IndexReport runIndexer(const IndexLayout &Layout, const IndexOptions &Options) {
  return IndexRun(Layout, Options).run();
}

} // namespace kreach
