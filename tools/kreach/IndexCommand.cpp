#include "Command.h"
#include "kreach/Indexer/Indexer.h"

namespace kreach {
namespace {

struct IndexArguments : IndexOptions {
  std::string Path;
  bool AsJson = false;
  /// Those of the last run, once they have been read.
  IndexOptions Earlier;
  /// For each option that is remembered: takes the earlier value unless this
  /// command line gives one, and returns the option's name if that mattered.
  std::vector<std::function<std::string()>> Keepers;

  /// \p Before is the member of Earlier that matches \p Value.
  template <typename T>
  Option remember(Option Declared, T &Value, const T &Before) {
    Keepers.push_back([Declared, &Value, &Before] {
      if (Declared.wasGiven() || Value == Before)
        return std::string();
      Value = Before;
      return Declared.name();
    });
    return Declared;
  }
};

void keepEarlierOptions(const IndexLayout &Layout, bool PathWasGiven,
                        IndexArguments &Arguments) {
  IndexScope &Scope = Arguments.Scope;
  std::optional<IndexOptions> Earlier = rememberedOptions(Layout);
  if (!Earlier)
    return;
  if (Scope.directory() != Earlier->Scope.directory() &&
      (PathWasGiven || isBuild(Scope.Path)))
    return;
  if (!PathWasGiven)
    Scope.Path = Earlier->Scope.Path;
  Arguments.Earlier = *Earlier;
  std::vector<std::string> Kept;
  for (const auto &Keep : Arguments.Keepers)
    if (std::string Name = Keep(); !Name.empty())
      Kept.push_back(Name);
  if (!Kept.empty())
    note("using {} as before; see {}, or drop them with --forget",
         join(Kept, ", "), Layout.options().string());
}

/// Later commands may run in another directory.
void makePathsAbsolute(IndexOptions &Options) {
  IndexScope &Scope = Options.Scope;
  auto Absolute = [](const std::string &Path) {
    return fs::absolute(Path).lexically_normal().string();
  };
  std::erase(Scope.Models, "");
  std::erase(Scope.PathMaps, "");
  std::ranges::transform(Scope.Models, Scope.Models.begin(), Absolute);
  if (!Options.SharedCache.empty())
    Options.SharedCache = Absolute(Options.SharedCache);
  for (std::string &Map : Scope.PathMaps) {
    size_t New = Map.find('=') + 1;
    if (New <= 1 || New == Map.size())
      throw InputError("--map-path takes OLD=NEW, not {}", Map);
    Map = Map.substr(0, New) + Absolute(Map.substr(New));
  }
}

void printIndexReport(const Index &Kernel, const IndexReport &Report,
                      bool AsJson) {
  constexpr size_t MostProblemsShown = 50;
  const Graph &Calls = Kernel.graph();
  auto IsIndirect = [](const CallSite &Site) {
    return Site.Kind == CallKind::Indirect;
  };
  size_t Indirect = std::ranges::count_if(Calls.Sites, IsIndirect);
  size_t Unresolved =
      std::ranges::count_if(Calls.Sites, [&](const CallSite &Site) {
        return IsIndirect(Site) && !Site.Targets.Count;
      });
  size_t Entries =
      std::ranges::count_if(Kernel.reach().entries(), &Entry::Reached);
  Json Problems = Json::array();
  for (const ParseProblem &Problem : Kernel.problems()) {
    Problems.push_back({{"file", Calls.text(Problem.File)},
                        {"message", Calls.text(Problem.Message)}});
    if (Problems.size() <= MostProblemsShown)
      warn("{}: {}", Calls.text(Problem.File), Calls.text(Problem.Message));
  }
  for (Symbol Name : Kernel.unmatchedUserEntries())
    warn("kernel model, {} matches nothing in this build; check its spelling",
         Calls.text(Name));
  const std::vector<std::string> &Rust = Kernel.origin().Build.RustFiles;
  if (!Rust.empty())
    warn("kreach cannot read Rust, so the index leaves out {} of this build, "
         "such as {}",
         counted(Rust.size(), "file"), Rust.front());
  size_t Exhausted = Kernel.exhaustedBudgets().size();
  if (AsJson)
    return printJson({{"schema", "kreach.index/1"},
                      {"index", Kernel.layout().Directory.string()},
                      {"files", Report.Files},
                      {"parsed", Report.Parsed},
                      {"parsed_with_shared_headers", Report.Shared},
                      {"from_shared_cache", Report.Reused},
                      {"linked", Report.Linked},
                      {"updated", Report.Updated},
                      {"summarised", Report.Summarised},
                      {"functions", Calls.Functions.size()},
                      {"calls", Calls.Sites.size()},
                      {"indirect_calls", Indirect},
                      {"calls_without_target", Unresolved},
                      {"entries", Entries},
                      {"problems", Problems},
                      {"exhausted_budgets", Exhausted},
                      {"rust_files", Rust}});
  printLine("{} {}", Report.Linked ? "indexed into" : "up to date:",
            Kernel.layout().Directory.string());
  printLine("  {}: {} parsed now, {}{} with errors",
            counted(Report.Files, "file"), Report.Parsed,
            Report.Reused
                ? fmt::format("{} from the shared cache, ", Report.Reused)
                : "",
            Problems.size());
  printLine("  {}, {}", counted(Calls.Functions.size(), "function"),
            counted(Entries, "entry point"));
  printLine("  {}: {} indirect, {} of those with no known target",
            counted(Calls.Sites.size(), "call"), Indirect, Unresolved);
  if (Exhausted)
    printLine(
        "  {} where an analysis met its budget; `kreach doctor` lists them",
        counted(Exhausted, "place"));
}

int runIndex(IndexArguments &Arguments, const GlobalOptions &Global) {
  IndexScope &Scope = Arguments.Scope;
  Scope.Path = fs::weakly_canonical(fs::absolute(
      Arguments.Path.empty() ? Global.Build : fs::path(Arguments.Path)));
  makePathsAbsolute(Arguments);
  IndexLayout Layout = IndexLayout::of(Scope.Path, Global.Index);
  if (fs::exists(Scope.Path))
    Scope.Kconfig = keepKconfig(Scope.Kconfig, Layout.kbuild());
  if (!Arguments.Forget)
    keepEarlierOptions(Layout, !Arguments.Path.empty() || Global.BuildWasGiven,
                       Arguments);
  IndexReport Report = buildIndex(Layout, Arguments);
  printIndexReport(Index(Layout), Report, Arguments.AsJson);
  return 0;
}

const CommandRegistration IndexRegistration(100, [](Command &Root) {
  Command Self =
      Root.subcommand("index", "Parse a kernel and link its call graph",
                      "kreach index ~/linux/build -j 8");
  Self.neverPages();
  auto &Arguments = Self.runs(runIndex);
  const IndexOptions &Earlier = Arguments.Earlier;
  auto Remembered = [&](const char *Names, auto &Value, const auto &Before,
                        const char *Help) {
    return Arguments.remember(Self.option(Names, Value, Help), Value, Before);
  };
  Self.option("PATH", Arguments.Path,
              "A build directory, a source tree, or compile_commands.json "
              "(default: -C)");
  Remembered("-j,--jobs N", Arguments.Jobs, Earlier.Jobs,
             "Files to parse at once (default: one a core)")
      .between(1, 512);
  Remembered("--only DIR", Arguments.Scope.Only, Earlier.Scope.Only,
             "Index only this directory or file; may be repeated");
  Remembered("--kconfig TARGET|FILE", Arguments.Scope.Kconfig,
             Earlier.Scope.Kconfig,
             "A make target or config file to configure with (default for a "
             "bare tree: defconfig)");
  Remembered("--kernel-model PATH", Arguments.Scope.Models,
             Earlier.Scope.Models,
             "Add this file or directory to the kernel model; may be repeated");
  Remembered("--map-path OLD=NEW", Arguments.Scope.PathMaps,
             Earlier.Scope.PathMaps,
             "Read the build's paths under OLD, as in a container, "
             "from NEW; may be repeated");
  Remembered("--timeout SECONDS", Arguments.TimeoutSeconds,
             Earlier.TimeoutSeconds, "Give up on a file after this long")
      .between(1, 86400);
  Remembered("--cache DIR", Arguments.SharedCache, Earlier.SharedCache,
             "Share facts with other builds through this directory (default: "
             "$KREACH_CACHE)");
  Remembered("--cache-limit MIB", Arguments.SharedCacheMiB,
             Earlier.SharedCacheMiB, "The most that the shared cache may hold")
      .between(1, 1 << 24);
  Self.flag("--forget", Arguments.Forget,
            "Drop the options of earlier runs, which are otherwise kept");
  Self.flag("--rebuild", Arguments.Rebuild, "Drop the cached facts first");
  Arguments.remember(
      Self.flag("--plain", Arguments.Plain,
                "Share no parsing between files: slower, with the same result"),
      Arguments.Plain, Earlier.Plain);
  Self.flag("-v,--verbose", Arguments.Verbose,
            "Say why a file cannot use the headers parsed for others");
  Self.flag("--json", Arguments.AsJson, "Print the summary as JSON");
});

} // namespace
} // namespace kreach
