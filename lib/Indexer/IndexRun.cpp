#include "IndexRun.h"
#include "SharedCache.h"
#include "kreach/Detectors/Detect.h"
#include "kreach/Flow/ProgramFlow.h"
#include "kreach/Parse/Workers.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/Support/Parallel.h>
#include <llvm/Support/Threading.h>
#include <thread>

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

class IndexRun {
public:
  IndexRun(const IndexLayout &Layout, const IndexOptions &Options)
      : Layout(Layout), Options(Options),
        Jobs(Options.Jobs
                 ? Options.Jobs
                 : llvm::hardware_concurrency().compute_thread_count()),
        Model(Options.Scope.Models),
        Build(loadKernelBuild({.Path = Options.Scope.Path,
                               .StateDirectory = Layout.kbuild(),
                               .Kconfig = Options.Scope.Kconfig,
                               .Jobs = Jobs,
                               .PathMaps = Options.Scope.PathMaps,
                               .Refresh = Options.Refresh})),
        Commands(selectCommands(Build, Options.Scope.Only)),
        Cache(Layout, Build) {}

  IndexReport run() {
    std::vector<FileStamp> Stamps = stampSettings();
    Report.Files = Commands.size();
    std::vector<const CompileCommand *> Missing = withoutFacts(Commands);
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
    Origin Made{Options.Scope, Build, Build.Commands.size(), surveyFacts()};
    Report.Linked = Options.Rebuild || !isAlreadyLinked(Made.Fingerprint);
    if (Report.Linked)
      linkAndWrite();
    Made.IndexChecksum = TableFile(Layout.index(), IndexFormat).checksum();
    appendRows(Stamps, Cache.stampsOf(Inputs));
    // A file that is missing, or that crashed Clang, has left no Inputs.
    for (const CompileCommand *Command : Commands)
      if (Problems.contains(Command->File))
        Stamps.push_back(
            FileStamp::of(Command->Directory / Command->Arguments.back()));
    Made.write(Layout, Stamps);
    if (Report.Parsed || Report.Reused)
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
    for (const CompileCommand *Command : Among) {
      if (std::optional<Facts> Unit = Cache.findCurrent(Cache.fileOf(*Command)))
        Outlines[Command] = std::move(*Unit);
      else
        Missing.push_back(Command);
    }
    return Missing;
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

  /// Work for a core that no parser needs. It stops when the thread is dropped.
  std::jthread readCurrentFacts() {
    std::vector<const CompileCommand *> Current;
    std::ranges::copy_if(Commands, std::back_inserter(Current),
                         [&](auto *Each) { return Outlines.contains(Each); });
    return std::jthread([this, Current](const std::stop_token &Stop) {
      Cache.readAhead(Current, Stop);
    });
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
    std::jthread Reader =
        Missing.size() < Jobs ? readCurrentFacts() : std::jthread();
    runWorkers(Requests, Limits,
               [&](size_t Request, const std::string &Problem) {
                 if (Problem.empty())
                   Outlines[Missing[Request]] =
                       readFactsOutline(Requests[Request].Output);
                 else
                   Problems[Missing[Request]->File] = Problem;
                 Parsing.advance();
               });
    Reader = {};
    Cache.rescan();
  }

  /// Returns a hash of all that the index depends on.
  uint64_t surveyFacts() {
    uint64_t Hash =
        mixHash(Model.Fingerprint, hashBytes(factsFormat() + Build.Arch));
    std::vector<std::string> Files = tablesInTree();
    Files.emplace_back("/proc/self/exe");
    for (const std::string &File : Files)
      Hash =
          mixHash(Hash, hashBytes(tryReadFile(File, 1024 * MiB).value_or("")));
    for (const CompileCommand *Command : Commands) {
      Hash =
          mixHash(Hash, hashBytes(Cache.fileOf(*Command).filename().string() +
                                  Command->Module));
      auto Found = Outlines.find(Command);
      if (Found == Outlines.end())
        continue;
      const Facts &Unit = Found->second;
      Hash = mixHash(Hash, hashBytes(bytesOf(Unit.Inputs)));
      Inputs.insert(Unit.Inputs.begin(), Unit.Inputs.end());
      if (!Unit.Errors.empty())
        Problems[Command->File] = splitLines(Unit.Errors)[0];
      if (!Unit.Inputs.empty())
        Parsed.push_back(Command);
    }
    Outlines.clear();
    if (Parsed.empty())
      throw Failure("no file could be parsed ({}); check that the build's "
                    "files are in place",
                    Problems.empty() ? "the build has none"
                                     : Problems.begin()->second);
    return Hash;
  }

  bool isAlreadyLinked(uint64_t Fingerprint) const {
    try {
      TableFile Stored(Layout.index(), IndexFormat);
      Stored.verifyAll();
      Origin Earlier = Origin::read(Layout);
      return Earlier.Fingerprint == Fingerprint &&
             Earlier.IndexChecksum == Stored.checksum();
    } catch (const DamagedFile &) {
      return false;
    }
  }

  void linkAndWrite() {
    note("linking {}", counted(Parsed.size(), "file"));
    std::unique_ptr<Program> Linked = link(Cache.load(Parsed), Model);
    TableWriter Out;
    llvm::parallel::strategy = llvm::hardware_concurrency(Jobs);
    flow::KernelApi Api(*Linked, Model);
    flow::BudgetLog Budgets;
    Reachability Reach = Reachability::analyse(*Linked, Model, Api, Budgets,
                                               Build.SourceRoot, Build.Arch);
    Reach.save(Out);
    Api.save(Out);
    {
      flow::ProgramFlow Flow(*Linked, Api, Budgets, [&](FunctionId Id) {
        // A module's init function runs once, as boot code does.
        return Reach[Id].State == Status::BootOnly || Reach[Id].IsLoading;
      });
      Flow.save(Out);
      flow::CallLocks::save(Flow, Out);
      detectInKernel(Flow, Linked->Symbols, Out);
    }
    Out.add("budgets", Budgets.rows());

    SymbolPool &Symbols = Linked->Symbols;
    std::vector<Symbol> Units, Unmatched, UsersUnmatched;
    std::vector<ParseProblem> Failed;
    Units.reserve(Commands.size());
    for (const CompileCommand *Command : Commands)
      Units.push_back(Symbols.intern(Command->File));
    Failed.reserve(Problems.size());
    for (const auto &[File, Message] : Problems)
      Failed.push_back({Symbols.intern(File), Symbols.intern(Message)});
    for (const auto &[Name, IsUsers] : Model.Unmatched) {
      Unmatched.push_back(Symbols.intern(Name));
      if (IsUsers)
        UsersUnmatched.push_back(Unmatched.back());
    }
    Out.add("model.unmatched-user", UsersUnmatched);
    Out.add("units", Units);
    Out.add("problems", Failed);
    Out.add("model.unmatched", Unmatched);
    Graph::save(Linked->Tables, Out);
    Symbols.save(Out);
    Linked.reset();
    Out.write(Layout.index(), IndexFormat);
  }

  const IndexLayout &Layout;
  const IndexOptions &Options;
  int64_t Started = now();
  unsigned Jobs;
  KernelModel Model;
  KernelBuild Build;
  std::vector<const CompileCommand *> Commands, Parsed;
  FactsCache Cache;
  IndexReport Report;
  std::unordered_map<const CompileCommand *, Facts> Outlines;
  llvm::DenseSet<uint64_t> Inputs;
  std::map<std::string, std::string> Problems;
};

} // namespace

IndexReport runIndexer(const IndexLayout &Layout, const IndexOptions &Options) {
  return IndexRun(Layout, Options).run();
}

} // namespace kreach
