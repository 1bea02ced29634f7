#include "Command.h"
#include "kreach/Index/Index.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Json.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

struct IndexArguments : IndexOptions {
  std::string Path;
  bool AsJson = false;
};

/// A bare `kreach index` refreshes the index, and must not swap its config.
void keepEarlierKconfig(const IndexLayout &Layout, IndexScope &Scope) {
  try {
    IndexScope Earlier = Origin::read(Layout).Scope;
    if (Earlier.Path != Scope.Path)
      return;
    if (Scope.Kconfig.empty() && !Earlier.Kconfig.empty()) {
      Scope.Kconfig = Earlier.Kconfig;
      note("using --kconfig {} as before", Scope.Kconfig);
    }
  } catch (const DamagedFile &) {
    return;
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
  if (AsJson)
    return printJson({{"schema", "kreach.index/1"},
                      {"index", Kernel.layout().Directory.string()},
                      {"files", Report.Files},
                      {"parsed", Report.Parsed},
                      {"parsed_with_shared_headers", Report.Shared},
                      {"from_shared_cache", Report.Reused},
                      {"linked", Report.Linked},
                      {"functions", Calls.Functions.size()},
                      {"calls", Calls.Sites.size()},
                      {"indirect_calls", Indirect},
                      {"calls_without_target", Unresolved},
                      {"entries", Entries},
                      {"problems", Problems}});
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
}

void declareIndex(Command &Root) {
  auto &Arguments = Command::storage<IndexArguments>();
  Command Self =
      Root.subcommand("index", "Parse a kernel and link its call graph",
                      "kreach index ~/linux/build -j 8");
  Self.option("PATH", Arguments.Path,
              "A build directory, a source tree, or compile_commands.json "
              "(default: -C)");
  Self.option("-j,--jobs", Arguments.Jobs,
              "Files to parse at once (default: one a core)")
      .between(1, 512)
      .valueName("N");
  Self.option("--only", Arguments.Scope.Only,
              "Index only this directory or file; may be repeated")
      .valueName("DIR");
  Self.option("--kconfig", Arguments.Scope.Kconfig,
              "A make target or config file to configure with (default for a "
              "bare tree: defconfig)")
      .valueName("TARGET|FILE");
  Self.option("--kernel-model", Arguments.Scope.Models,
              "Add this file or directory to the kernel model; may be repeated")
      .valueName("PATH");
  Self.option("--timeout", Arguments.TimeoutSeconds,
              "Give up on a file after this long")
      .between(1, 86400)
      .valueName("SECONDS");
  Self.option("--cache", Arguments.SharedCache,
              "Share facts with other builds through this directory (default: "
              "$KREACH_CACHE)")
      .valueName("DIR");
  Self.option("--cache-limit", Arguments.SharedCacheMiB,
              "The most that the shared cache may hold")
      .between(1, 1 << 24)
      .valueName("MIB");
  Self.flag("--rebuild", Arguments.Rebuild, "Drop the cached facts first");
  Self.flag("--plain", Arguments.Plain,
            "Share no parsing between files: slower, with the same result");
  Self.flag("-v,--verbose", Arguments.Verbose,
            "Say why a file cannot use the headers parsed for others");
  Self.flag("--json", Arguments.AsJson, "Print the summary as JSON");
  Self.onRun([&](const GlobalOptions &Global) {
    IndexScope &Scope = Arguments.Scope;
    Scope.Path = fs::weakly_canonical(fs::absolute(
        Arguments.Path.empty() ? Global.Build : fs::path(Arguments.Path)));
    if (fs::is_regular_file(Scope.Kconfig))
      Scope.Kconfig = fs::absolute(Scope.Kconfig);
    for (std::string &Model : Scope.Models)
      Model = fs::absolute(Model);
    IndexLayout Layout = IndexLayout::of(Scope.Path, Global.Index);
    keepEarlierKconfig(Layout, Scope);
    IndexReport Report = buildIndex(Layout, Arguments);
    printIndexReport(Index(Layout), Report, Arguments.AsJson);
    return 0;
  });
}

CommandRegistration IndexRegistration(100, declareIndex);

} // namespace
} // namespace kreach
