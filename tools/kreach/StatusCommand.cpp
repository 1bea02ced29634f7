#include "Fields.h"
#include "ReviewCommon.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Reach/Access.h"
#include "kreach/Review/Findings.h"
#include "kreach/Review/Progress.h"
#include "kreach/Support/Lists.h"

namespace kreach {
namespace {

struct StatusOptions {
  std::string Directory;
  bool AsJson = false;
};

constexpr size_t RecentVerdicts = 5;

/// Python's spelling of no rank, as kernel-harness prints it.
std::string statusRank(const std::optional<Task> &Asked) {
  return Asked && Asked->isUnit() ? std::to_string(Asked->Rank) : "None";
}

void printStatusProgress(const Session &Home, const ReviewState &State) {
  std::vector<std::string> Completed;
  for (unsigned Rank : State.completedRanks())
    Completed.push_back(std::to_string(Rank));
  printLine("session={}\nrepo_root={}\ncandidate_count={}\ncompleted=[{}]\n"
            "current_rank={}\nmanual_next_target={}\npending_rank={}\n"
            "pending_target={}\nfixed_response_file={}",
            Home.directory().string(), Home.manifest().RepoRoot.string(),
            Home.unitCount(), join(Completed, ", "), State.CurrentRank,
            State.FollowUps.empty() ? ""
                                    : escapedName(State.FollowUps[0].Target),
            statusRank(State.Pending),
            State.Pending ? escapedName(State.Pending->Target) : "",
            Home.responseFile().string());
}

/// What has become of the code that a verdict is about.
Drift::Kind driftUnder(Review &Work, const Ruling &Made) {
  return Work.subject().sources().driftOf(Work.subject().codeOf(Made)).How;
}

bool isOutdated(Review &Work, const Ruling &Made) {
  return Made.Outdated || driftUnder(Work, Made) == Drift::Kind::Changed;
}

void printStatusVerdicts(Review &Work, const ReviewState &State) {
  std::span History = State.History;
  printLine("verdicts={}\ntokens={}", History.size(), tokensSpent(State));
  for (const Ruling &Made :
       History.last(std::min(RecentVerdicts, History.size())))
    printLine("history rank={} verdict={} target={}", statusRank(Made.Asked),
              nameOf(Made.Said.Judged), escapedName(Made.Asked.Target));
  for (const SetAsideTask &Each : State.SetAside)
    printLine("set_aside rank={} target={} reason={}", Each.Asked.Rank,
              escapedName(Each.Asked.Target), oneLine(Each.Reason));
  for (const Ruling &Made : History) {
    if (State.isSuperseded(Made))
      continue;
    std::string Target = escapedName(Made.Asked.Target);
    if (Made.isFinding())
      printLine("finding rank={} verdict={} supported={:d} bucket={} target={}",
                Made.Asked.Rank, nameOf(Made.Said.Judged), Made.isSupported(),
                nameOf(Made.Origin.Sorted), Target);
    if (Made.isFinding() && Made.Checked.support() == Support::Unverified)
      printLine("unverified rank={} target={} reason={}", Made.Asked.Rank,
                Target, Made.Checked.lack());
    if (isOutdated(Work, Made))
      printLine("outdated rank={} verdict={} target={}", Made.Asked.Rank,
                nameOf(Made.Said.Judged), Target);
  }
}

struct SurfaceRow {
  std::string Attacker;
  /// Whole is 0 in a review that did not record it.
  CodeAmount Read, Whole;
};

std::vector<SurfaceRow> surfaceRows(const Manifest &Units,
                                    const ReviewState &State) {
  SurfaceTotals Read = surfaceRead(Units, State), Whole = Units.Surface;
  std::vector<std::string> Names = Attacker::names();
  Names.emplace_back("all");
  std::vector<SurfaceRow> Rows;
  for (const std::string &Name : Names)
    if (Read.contains(Name) || Whole.contains(Name))
      Rows.push_back({Name, Read[Name], Whole[Name]});
  return Rows;
}

std::string shareText(uint64_t Part, uint64_t Whole, std::string_view Noun) {
  return Whole ? fmt::format("{} of {} ({:.1f}%)", Part, counted(Whole, Noun),
                             100.0 * Part / Whole)
               : counted(Part, Noun);
}

/// Of all three stages, since any review can have its findings refuted.
std::vector<StageForecast> forecastOf(const Session &Home,
                                      const ReviewState &State) {
  std::vector<StageForecast> All =
      forecast(Home.manifest(), State, defaultStages(Home.manifest()));
  if (Home.manifest().Sweeps.empty())
    appendRows(All, forecast(Home.manifest(), State, {ReviewStage::Refute}));
  return All;
}

size_t sweepsAnswered(const ReviewState &State) {
  std::set<unsigned> Numbers;
  for (const SweepResult &Done : State.Sweeps)
    Numbers.insert(Done.Asked.Number);
  return Numbers.size();
}

void printStatusStages(const Session &Home, const ReviewState &State) {
  auto OrNone = [](uint64_t Count) {
    return Count ? std::to_string(Count) : "None";
  };
  for (const ReviewFinding &Found : findingsOf(State))
    printLine("standing id={} rank={} stands={:d} refutation={} mark={} "
              "merged_into={} target={}",
              Found.Id, Found.Made->Asked.Rank, Found.stands(),
              Found.refutationName(), Found.markName(),
              OrNone(Found.MergedInto), escapedName(Found.Made->Asked.Target));
  printLine("sweep_count={}\nswept={}\npending_prompt={}",
            Home.manifest().Sweeps.size(), sweepsAnswered(State),
            State.Pending ? State.Pending->id() : "");
  for (const StageForecast &One : forecastOf(Home, State))
    printLine("due stage={} prompts={} expected={} estimate={}",
              nameOf(One.Stage), One.Due, One.Expected, One.Tokens);
  for (const SurfaceRow &One : surfaceRows(Home.manifest(), State))
    printLine("read attacker={} functions={}/{} lines={}/{}", One.Attacker,
              One.Read.Functions, OrNone(One.Whole.Functions), One.Read.Lines,
              OrNone(One.Whole.Lines));
}

Json stagesJson(const Session &Home, const ReviewState &State) {
  Json Findings = Json::array(), Due = Json::array(), Read = Json::array();
  for (const ReviewFinding &Found : findingsOf(State))
    Findings.push_back(toJson(State, Found));
  for (const StageForecast &One : forecastOf(Home, State))
    Due.push_back({{"stage", nameOf(One.Stage)},
                   {"prompts", One.Due},
                   {"expected", One.Expected},
                   {"tokens", One.Tokens},
                   {"measured", One.IsMeasured}});
  auto OrNull = [](uint64_t Count) { return Count ? Json(Count) : Json(); };
  for (const SurfaceRow &One : surfaceRows(Home.manifest(), State))
    Read.push_back({{"attacker", One.Attacker},
                    {"functions_read", One.Read.Functions},
                    {"functions", OrNull(One.Whole.Functions)},
                    {"lines_read", One.Read.Lines},
                    {"lines", OrNull(One.Whole.Lines)}});
  return {{"sweep_count", Home.manifest().Sweeps.size()},
          {"due", Due},
          {"surface", Read},
          {"findings", Findings}};
}

/// What follows a finding's verdict on its line.
std::string findingDetail(const ReviewFinding &Found) {
  const CheckedEvidence &Checked = Found.Made->Checked;
  std::string Text;
  if (Found.Mark)
    Text += fmt::format(", marked {}", Found.markName());
  if (Found.Refutation)
    Text += fmt::format(", {}", Found.refutationName());
  for (unsigned Other : Found.Merged)
    Text += fmt::format(", also id {}", Other);
  return Text + fmt::format(", {}, {}{}", nameOf(Found.Made->Origin.Sorted),
                            nameOf(Checked.support()),
                            Checked.support() == Support::Unverified
                                ? ": " + Checked.lack()
                                : "");
}

void showStatusSection(const char *Title, const TextTable &Rows) {
  if (!Rows.empty())
    writeVerbatim("\n" + Styled(Title, Style::Heading) + "\n" +
                  Rows.fit(terminalWidth()));
}

/// The same facts as in a pipe, for a person.
void showStatus(Review &Work, const ReviewState &State) {
  const Session &Home = Work.session();
  printFields(
      {{"review", Home.directory().string()},
       {"source", Home.manifest().RepoRoot.string()},
       {"sweeps", Home.manifest().Sweeps.empty()
                      ? ""
                      : fmt::format("{} of {} done", sweepsAnswered(State),
                                    Home.manifest().Sweeps.size())},
       {"progress", fmt::format("{} of {} done, with {} and {}",
                                State.completedRanks().size(),
                                counted(Home.unitCount(), "unit"),
                                counted(State.History.size(), "verdict"),
                                counted(tokensSpent(State), "token"))},
       {"next follow-up",
        State.FollowUps.empty() ? "" : escapedName(State.FollowUps[0].Target)},
       {"pending", State.Pending ? State.Pending->label() + ": " +
                                       escapedName(State.Pending->Target)
                                 : ""},
       {"answer goes in", State.Pending ? Home.responseFile().string() : ""}});

  auto Row = [](const Task &Asked, const Styled &Detail) {
    return std::vector<Styled>{
        Asked.label(), {escapedName(Asked.Target), Style::Name}, Detail};
  };
  TextTable Recent(2), SetAside(2), Findings(2), Fallen(2), Outdated(2),
      Read(2), ToCome(2);
  for (size_t Left = State.History.size(); const Ruling &Made : State.History) {
    Styled Verdict(Made.Outcome ? nameOf(*Made.Outcome)
                                : nameOf(Made.Said.Judged),
                   Made.isFinding() ? Style::Bad : Style::Plain);
    if (Left-- <= RecentVerdicts)
      Recent.add(Row(Made.Asked, Verdict));
    if (!State.isSuperseded(Made) && isOutdated(Work, Made))
      Outdated.add(Row(Made.Asked, Verdict));
  }
  for (const ReviewFinding &Found : findingsOf(State))
    if (!Found.MergedInto)
      (Found.stands() ? Findings : Fallen)
          .add({fmt::format("id {}, rank {}", Found.Id, Found.Made->Asked.Rank),
                {escapedName(Found.Made->Asked.Target), Style::Name},
                Styled(nameOf(Found.Made->Said.Judged),
                       Found.stands() ? Style::Bad : Style::Plain) +
                    findingDetail(Found)});
  for (const SurfaceRow &One : surfaceRows(Home.manifest(), State))
    Read.add({One.Attacker,
              shareText(One.Read.Functions, One.Whole.Functions, "function"),
              shareText(One.Read.Lines, One.Whole.Lines, "line")});
  for (const StageForecast &One : forecastOf(Home, State))
    if (One.Tokens)
      ToCome.add({forecastText(One)});
  for (const SetAsideTask &Each : State.SetAside)
    SetAside.add(Row(Each.Asked, oneLine(Each.Reason)));
  showStatusSection("Attack surface read", Read);
  showStatusSection("To come", ToCome);
  showStatusSection("Latest verdicts", Recent);
  showStatusSection("Set aside", SetAside);
  showStatusSection("Findings", Findings);
  showStatusSection("Refuted, or marked false", Fallen);
  showStatusSection("Verdicts on code that has changed since", Outdated);
}

void printStatus(Review &Work, const ReviewState &State) {
  if (stdoutIsTerminal()) {
    showStatus(Work, State);
  } else {
    printStatusProgress(Work.session(), State);
    printStatusVerdicts(Work, State);
    printStatusStages(Work.session(), State);
  }
  std::fflush(stdout);
  if (std::ranges::any_of(findingsOf(State), [](const ReviewFinding &Found) {
        return Found.stands() && !Found.Mark;
      }))
    note("a person must validate each finding; they are in {}",
         (Work.session().directory() / "autopilot/findings").string());
}

int runStatus(const StatusOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, Options.Directory, IndexNeed::Unused);
  const Session &Home = Work->session();
  ReviewState State = Work->snapshot();
  if (!Options.AsJson) {
    printStatus(*Work, State);
    return 0;
  }
  Json Whole{{"schema", nullptr},
             {"session", Home.directory().string()},
             {"repo_root", Home.manifest().RepoRoot.string()},
             {"candidate_count", Home.unitCount()},
             {"completed", State.completedRanks()},
             {"notice", ValidationNotice}};
  Whole.update(headOf(Home, State));
  Whole.update(stagesJson(Home, State));
  Whole["schema"] = "kreach.status/1";
  writeJsonWithList(
      Whole, "history", State.History.size(),
      [&](size_t I) {
        Json Item = toJson(State.History[I]);
        Item["tree"] = nameOf(driftUnder(*Work, State.History[I]));
        return Item;
      },
      writeOut);
  return 0;
}

const CommandRegistration StatusRegistration(350, [](Command &Root) {
  Command Show =
      Root.subcommand("status", "Show a review's progress and findings",
                      "kreach status artifacts");
  auto &Options = Show.runs(runStatus);
  addReviewDirectory(Show, Options.Directory);
  Show.flag("--json", Options.AsJson, "With every verdict and its evidence");
});

} // namespace
} // namespace kreach
