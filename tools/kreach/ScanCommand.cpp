#include "Fields.h"
#include "NewReview.h"
#include "OpenIndex.h"
#include "ReviewCommon.h"
#include "ScopeOption.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Review/CarryOver.h"
#include "kreach/Review/Progress.h"
#include "kreach/Review/StateStore.h"
#include "kreach/Support/Installation.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Output.h"
#include "kreach/Triage/Syzkaller.h"

namespace kreach {
namespace {

struct ScanArguments {
  std::string Path, Out = "artifacts", EarlierReview, SyzkallerConfig;
  unsigned Limit = 80, Top = 20, Tokens = 1'000'000;
  bool Sweep = false, AsJson = false;
  /// The options that only units take, and those that only a sweep takes.
  std::vector<Option> ForUnits, ForSweep;
  ScopeOption Scope;
  RankOptions Rank;
  PromptOptions Prompt;
};

/// A review before it is written.
struct ScanDraft {
  const Index &Kernel;
  Ranking Ranker;
  /// May be null.
  const CarryOver *Earlier;
  Manifest Made;
  std::vector<ReviewUnit> Units;
  std::vector<std::string> Bundles;

  void addUnits(const ScanArguments &Arguments) {
    Units =
        Ranker.units(Arguments.Limit + (Earlier ? Earlier->keptUnits() : 0));
    requireSome(Units.size());
    std::erase_if(Units, [&](const ReviewUnit &One) {
      return Earlier && Earlier->settles(One.File, One.Function, false);
    });
    Units.resize(std::min<size_t>(Units.size(), Arguments.Limit));
    for (const ReviewUnit &One : Units) {
      Made.Candidates.push_back(candidateOf(Kernel, One));
      if (Bundles.size() < Arguments.Top)
        Bundles.push_back(
            makeBundle(Kernel, One, Arguments.Prompt.bundle()).Text);
    }
  }

  void addSweeps(const ScanArguments &Arguments) {
    const Graph &Calls = Kernel.graph();
    std::vector<RankedFunction> Order = Ranker.order();
    requireSome(Order.size());
    std::erase_if(Order, [&](const RankedFunction &One) {
      return Earlier && Earlier->settles(std::string(Calls.file(One.Id)),
                                         std::string(Calls.name(One.Id)), true);
    });
    if (Order.empty())
      throw InputError("{} has read every function of this scan, and none has "
                       "changed; go on with that review",
                       Arguments.EarlierReview);
    SweepPlan Plan =
        planSweep(Kernel, Order, Arguments.Tokens, Arguments.Prompt.bundle());
    auto NameOf = [&](FunctionId Id) { return std::string(Calls.name(Id)); };
    if (!Plan.TooLong.empty())
      warn("no sweep has room for {}: {}; raise --budget, or use `kreach "
           "prompt`",
           counted(Plan.TooLong.size(), "long function"),
           join(abridged(mapped(Plan.TooLong, NameOf), 5), ", "));
    for (SweepBundle &One : Plan.Bundles) {
      Made.Sweeps.push_back(sweepPromptOf(Kernel, One));
      Bundles.push_back(std::move(One.Text));
    }
  }

  void requireSome(size_t Count) const {
    if (!Count)
      throw InputError("the index has no function in the {} profile's "
                       "directories ({}); choose another "
                       "--profile, or index a config that builds them",
                       Ranker.profile().Name,
                       join(Ranker.profile().IncludeDirs, ", "));
  }
};

/// The sweeps' `sweeps`, `functions` and `tokens`, and the `estimated_tokens`
/// of the whole review.
Json sweepTotals(const Session &Review) {
  const Manifest &Made = Review.manifest();
  size_t Functions = 0, Tokens = 0;
  for (const SweepPrompt &One : Made.Sweeps) {
    Functions += One.Functions.size();
    Tokens += One.Tokens;
  }
  return {{"sweeps", Made.Sweeps.size()},
          {"functions", Functions},
          {"tokens", Tokens},
          {"estimated_tokens",
           totalTokens(forecast(Made, readState(Review.directory()),
                                defaultStages(Made)))}};
}

void printScanUnits(std::span<const ReviewUnit> Units) {
  for (unsigned Rank = 1; const ReviewUnit &One : Units) {
    printLine("{:3}. {}  {}:{}", Rank++, One.Function, One.File, One.Line);
    printLine("     {}{}", One.Access,
              One.Entry.empty() ? "" : ", by " + One.Entry);
    printLine("     {:.1f} points{}{}", One.Score,
              One.Reasons.empty() ? "" : ": ", join(One.Reasons, "; "));
  }
}

void printScanResult(const Session &Review, std::span<const ReviewUnit> Units,
                     Coverage Built) {
  const Manifest &Made = Review.manifest();
  if (!stdoutIsTerminal())
    printLine("session={}\nrepo_root={}\nprofile={}\ncandidates={}\ntop_"
              "prompts={}\nfixed_response_file={}\n",
              Review.directory().string(), Made.RepoRoot.string(), Made.Profile,
              Units.size(), Made.TopN, Review.responseFile().string());
  constexpr size_t LeastShown = 10;
  if (!Made.Sweeps.empty()) {
    printFields(sweepTotals(Review));
    printSweeps(Made, LeastShown);
  }
  printScanUnits(
      Units.first(std::min(Units.size(), Made.TopN ? Made.TopN : LeastShown)));
  printLine("\nA rank is not a finding. The index holds {} of the {} that the "
            "{} profile covers ({:.0f}%).",
            Built.Indexed, counted(Built.Files, "C file"), Made.Profile,
            100.0 * Built.Indexed / std::max<size_t>(Built.Files, 1));
  if (Built.Indexed * 2 < Built.Files)
    printLine("For more, index a source tree with --kconfig {}",
              fs::weakly_canonical(profilesDirectory() / "kconfig/broad.config")
                  .string());
  printLine("{}. To start the review:\n  kreach next {}",
            Made.Sweeps.empty()
                ? fmt::format("Kept {} and wrote {}",
                              counted(Units.size(), "unit"),
                              counted(Made.TopN, "prompt"))
                : "Wrote " + counted(Made.Sweeps.size(), "sweep"),
            Review.directory().string());
}

void writeScanFocus(const ScanDraft &Draft, const ScanArguments &Arguments) {
  std::vector<FunctionId> Top;
  for (const ReviewUnit &One : Draft.Units)
    if (Top.size() < Arguments.Top)
      Top.push_back(Draft.Kernel.idOf(One.File, One.Function));
  writeOutput(Arguments.SyzkallerConfig,
              dumpJson(syzkallerConfig(fuzzTargetOf(Draft.Kernel, Top))) +
                  '\n');
}

int runScan(const ScanArguments &Arguments, GlobalOptions Global) {
  // A mistake in these should not wait for an index.
  for (const Option &Other :
       Arguments.Sweep ? Arguments.ForUnits : Arguments.ForSweep)
    if (Other.wasGiven())
      throw InputError(
          "{} {}", Other.name(),
          Arguments.Sweep
              ? "counts units; set the size of a sweep with --tokens"
              : "is the size of a sweep; add --sweep");
  if (!Arguments.EarlierReview.empty())
    sessionsIn(Arguments.EarlierReview);
  if (Arguments.SyzkallerConfig == "-")
    throw InputError("the list goes to standard output; give "
                     "--syzkaller-config a file");
  if (!Arguments.SyzkallerConfig.empty())
    checkOutput(Arguments.SyzkallerConfig);
  Profile Chosen = Arguments.Rank.profile();
  std::vector<PastBug> Bugs = Arguments.Rank.bugs();
  std::vector<PastCve> Cves = Arguments.Rank.cves();
  bool NamesPart = !Arguments.Path.empty() && Global.BuildWasGiven;
  if (!Arguments.Path.empty() && !Global.BuildWasGiven)
    Global = {Arguments.Path, Global.Index, true};
  ensureIndex(IndexLayout::of(Global.Build, Global.Index), Global.Build);
  std::unique_ptr<Index> Kernel = openIndex(Global);

  if (!Arguments.Rank.ProfileFile.empty())
    for (const std::string &Directory : Chosen.IncludeDirs)
      if (!isThere(Kernel->origin().Build.SourceRoot / Directory))
        warn("{} includes {}, which is not in this tree; check its spelling",
             Arguments.Rank.ProfileFile, Directory);

  // With -C, PATH is a part of the tree to rank.
  ScopeOption Parts = Arguments.Scope;
  if (NamesPart && !isSameFile(Arguments.Path, Kernel->origin().Scope.Path))
    Parts.Paths.push_back(Arguments.Path);
  confine(Chosen, Parts.in(*Kernel));

  std::optional<CarryOver> Earlier;
  if (!Arguments.EarlierReview.empty())
    Earlier.emplace(Arguments.EarlierReview, *Kernel);
  ScanDraft Draft{*Kernel,
                  Ranking(*Kernel, Chosen, std::move(Bugs), Cves,
                          Arguments.Rank.Covered.neverFuzzedIn(*Kernel)),
                  Earlier ? &*Earlier : nullptr,
                  newManifest(*Kernel, Global, Chosen, Arguments.Prompt)};
  Draft.Made.ProfileFile = {Arguments.Rank.ProfileFile};
  Draft.Made.SyzbotData = {Arguments.Rank.SyzbotFile};
  Draft.Made.HistoryFile = Arguments.Rank.HistoryFile;
  if (Earlier)
    Draft.Made.SweptEarlier = Earlier->swept();
  if (Arguments.Sweep)
    Draft.addSweeps(Arguments);
  else
    Draft.addUnits(Arguments);
  if (!Arguments.SyzkallerConfig.empty())
    writeScanFocus(Draft, Arguments);
  Session Review =
      createSession(Arguments.Out, std::move(Draft.Made), Draft.Bundles,
                    Kernel.get(), [&](const Session &New) {
                      if (Earlier)
                        Earlier->writeInto(New);
                    });
  if (Earlier) {
    settleReview(Review);
    note("carried over {} and {}; {} with a verdict must be read again",
         counted(Earlier->keptUnits(), "unit"),
         counted(Review.manifest().SweptEarlier.size(), "swept function"),
         counted(Earlier->changedUnits(), "unit"));
  }

  Coverage Built = coverageOf(*Kernel, Chosen);
  if (!Arguments.AsJson) {
    printScanResult(Review, Draft.Units, Built);
    return 0;
  }
  Json Head{{"schema", "kreach.scan/1"},
            {"session", Review.directory().string()},
            {"profile", Chosen.Name},
            {"files", Built.Files},
            {"files_indexed", Built.Indexed}};
  if (Arguments.Sweep)
    Head["sweep"] = sweepTotals(Review);
  writeCandidates(Head, Review.manifest(), Arguments.Limit, writeOut);
  return 0;
}

const CommandRegistration ScanRegistration(200, [](Command &Root) {
  Command Self = Root.subcommand("scan",
                                 "Rank what is worth reviewing and write "
                                 "prompts; indexes first if it must",
                                 "kreach scan ~/linux --profile net --top 5");
  auto &Arguments = Self.runs(runScan);
  Self.option("PATH", Arguments.Path,
              "The kernel's build directory; after -C, the part of it to rank");
  Arguments.Scope.declare(Self);
  Arguments.Rank.declare(Self);
  Self.option("--out DIR", Arguments.Out, "Where the review directory is made");
  Arguments.ForUnits = {
      Self.option("--limit", Arguments.Limit, "Units to keep")
          .between(1, 100'000),
      Self.option("--top", Arguments.Top,
                  "Prompts to write now; later ones are written on demand"),
      Self.option(
          "--syzkaller-config FILE", Arguments.SyzkallerConfig,
          "Write the part of a manager's config that aims at the --top units")};
  Self.flag(
      "--sweep", Arguments.Sweep,
      "Write prompts of many functions each, whose suspects become the units");
  Arguments.ForSweep = {
      Self.option("--tokens N", Arguments.Tokens,
                  "The most that all of a sweep's prompts may take")
          .between(1, 50'000'000)};
  Self.option("--carry-over DIR", Arguments.EarlierReview,
              "An earlier review: keep its verdicts on unchanged code, and "
              "rank the rest");
  Arguments.Prompt.declare(Self);
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
