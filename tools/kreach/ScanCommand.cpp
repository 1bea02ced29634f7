#include "NewReview.h"
#include "OpenIndex.h"
#include "ScopeOption.h"
#include "kreach/Indexer/Indexer.h"
#include "kreach/Support/Installation.h"

namespace kreach {
namespace {

struct ScanArguments {
  std::string Path, Out = "artifacts";
  unsigned Limit = 80, Top = 20;
  bool AsJson = false;
  ScopeOption Scope;
  RankOptions Rank;
  PromptOptions Prompt;
};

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
  printLine("Kept {} and wrote {}. To start the review:\n  kreach next {}",
            counted(Units.size(), "unit"), counted(Made.TopN, "prompt"),
            Review.directory().string());
}

int runScan(const ScanArguments &Arguments, GlobalOptions Global) {
  // A mistake in these should not wait for an index.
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

  std::vector<ReviewUnit> Units =
      Ranking(*Kernel, Chosen, std::move(Bugs), Cves).units(Arguments.Limit);
  if (Units.empty())
    throw InputError("the index has no function in the {} profile's "
                     "directories ({}); choose another "
                     "--profile, or index a config that builds them",
                     Chosen.Name, join(Chosen.IncludeDirs, ", "));
  Manifest Made = newManifest(*Kernel, Global, Chosen, Arguments.Prompt);
  Made.ProfileFile = {Arguments.Rank.ProfileFile};
  Made.SyzbotData = {Arguments.Rank.SyzbotFile};
  Made.HistoryFile = Arguments.Rank.HistoryFile;
  std::vector<std::string> Bundles;
  for (const ReviewUnit &One : Units) {
    Made.Candidates.push_back(candidateOf(*Kernel, One));
    if (Bundles.size() < Arguments.Top)
      Bundles.push_back(
          makeBundle(*Kernel, One, Arguments.Prompt.bundle()).Text);
  }
  Session Review =
      createSession(Arguments.Out, std::move(Made), Bundles, Kernel.get());

  Coverage Built = coverageOf(*Kernel, Chosen);
  if (!Arguments.AsJson) {
    printScanResult(Review, Units, Built);
    return 0;
  }
  writeCandidates({{"schema", "kreach.scan/1"},
                   {"session", Review.directory().string()},
                   {"profile", Chosen.Name},
                   {"files", Built.Files},
                   {"files_indexed", Built.Indexed}},
                  Review.manifest(), Arguments.Limit, writeOut);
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
  Self.option("--limit", Arguments.Limit, "Units to keep").between(1, 100'000);
  Self.option("--top", Arguments.Top,
              "Prompts to write now; later ones are written on demand");
  Arguments.Prompt.declare(Self);
  Self.flag("--json", Arguments.AsJson, "Print JSON");
});

} // namespace
} // namespace kreach
