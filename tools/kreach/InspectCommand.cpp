#include "Fields.h"
#include "ReviewCommon.h"
#include "kreach/Bundle/Prompt.h"

namespace kreach {
namespace {

struct InspectOptions {
  std::string Directory;
  unsigned Top = 10;
  bool AsJson = false;
};

void showCandidates(std::span<const Candidate> Units) {
  TextTable Rows;
  Rows.addHeading({"rank", "score", "function", "file", "needs", "entry"});
  Rows.alignRight(0);
  Rows.alignRight(1);
  for (unsigned Rank = 0; const Candidate &Unit : Units)
    Rows.add({std::to_string(++Rank),
              fmt::format("{:.1f}", Unit.Score),
              {Unit.Function, Style::Name},
              {escapedName(Unit.Path), Style::Place},
              Unit.Needs.empty() ? Unit.Privilege : Unit.Needs,
              escapedName(Unit.Entrypoint) +
                  (Unit.Leads.empty()
                       ? ""
                       : "; " + counted(Unit.Leads.size(), "past bug"))});
  writeOut("\n");
  writeTable(Rows);
}

int runInspect(const InspectOptions &Options, const GlobalOptions &) {
  Session Home(Options.Directory);
  settleReview(Home);
  Manifest Units = Home.manifest();
  // All the units of a review that begins with a sweep are in its state.
  if (!Units.Sweeps.empty())
    Units.Candidates = readState(Home.directory()).Added;
  size_t Count = Units.Candidates.size();
  if (Options.AsJson) {
    Json Listed = headOf(Units);
    Listed["schema"] = "kreach.inspect/1";
    writeCandidates(Listed, Units, Options.Top, writeOut);
    return 0;
  }
  printFields({{"session", Home.directory().string()},
               {"repo_root", Units.RepoRoot.string()},
               {"candidate_count", Count}});
  if (!Units.Sweeps.empty())
    printSweeps(Units, Options.Top);
  std::span Shown =
      std::span(Units.Candidates).first(std::min<size_t>(Count, Options.Top));
  if (stdoutIsTerminal()) {
    if (!Shown.empty())
      showCandidates(Shown);
    return 0;
  }
  for (unsigned Rank = 0; const Candidate &Unit : Shown) {
    std::string Line = fmt::format(
        "{:02} score={:<5.4g} ext={:<2} subsystem={:<10} entry={:<24} path={}",
        ++Rank, Unit.Score, Unit.Leads.size(), escapedName(Unit.Subsystem),
        escapedName(Unit.Entrypoint), escapedName(Unit.Path));
    if (!Unit.Function.empty())
      Line += " function=" + Unit.Function;
    if (!Unit.Privilege.empty())
      Line += " privilege=" + Unit.Privilege;
    if (!Unit.Setup.empty() && Unit.Setup != "user")
      Line += " setup=" + Unit.Setup;
    printLine("{}", Line);
  }
  return 0;
}

const CommandRegistration InspectRegistration(300, [](Command &Root) {
  Command Inspect =
      Root.subcommand("inspect", "List a review's sweeps and ranked units",
                      "kreach inspect artifacts --top 20");
  auto &Options = Inspect.runs(runInspect);
  addReviewDirectory(Inspect, Options.Directory);
  Inspect.option("--top N", Options.Top, "How many");
  Inspect.flag("--json", Options.AsJson, "With their signals and score parts");
});

} // namespace
} // namespace kreach
