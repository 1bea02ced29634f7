#include "Fields.h"
#include "ReviewCommon.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Review/Findings.h"

namespace kreach {
namespace {

struct StatusOptions {
  std::string Directory;
  bool AsJson = false;
};

constexpr size_t RecentVerdicts = 5;

/// Python's spelling of no rank, as kernel-harness prints it.
std::string statusRank(const std::optional<Task> &Asked) {
  return Asked && !Asked->Depth ? std::to_string(Asked->Rank) : "None";
}

void printStatusProgress(const Session &Home, const ReviewState &State) {
  std::vector<std::string> Completed;
  for (unsigned Rank : State.completedRanks())
    Completed.push_back(std::to_string(Rank));
  printLine("session={}\nrepo_root={}\ncandidate_count={}\ncompleted=[{}]\n"
            "current_rank={}\nmanual_next_target={}\npending_rank={}\n"
            "pending_target={}\nfixed_response_file={}",
            Home.directory().string(), Home.manifest().RepoRoot.string(),
            Home.manifest().Candidates.size(), join(Completed, ", "),
            State.CurrentRank,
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

uint64_t tokensSpent(const ReviewState &State) {
  uint64_t Tokens = 0;
  for (const Ruling &Made : State.History)
    Tokens += Made.Tokens;
  return Tokens;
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
       {"progress",
        fmt::format("{} of {} done, with {} and {}",
                    State.completedRanks().size(),
                    counted(Home.manifest().Candidates.size(), "unit"),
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
  TextTable Recent(2), SetAside(2), Findings(2), Outdated(2);
  for (size_t Left = State.History.size(); const Ruling &Made : State.History) {
    Styled Verdict(nameOf(Made.Said.Judged),
                   Made.isFinding() ? Style::Bad : Style::Plain);
    if (Left-- <= RecentVerdicts)
      Recent.add(Row(Made.Asked, Verdict));
    if (State.isSuperseded(Made))
      continue;
    if (Made.isFinding())
      Findings.add(Row(
          Made.Asked,
          Verdict + fmt::format(", {}, {}{}", nameOf(Made.Origin.Sorted),
                                nameOf(Made.Checked.support()),
                                Made.Checked.support() == Support::Unverified
                                    ? ": " + Made.Checked.lack()
                                    : "")));
    if (isOutdated(Work, Made))
      Outdated.add(Row(Made.Asked, Verdict));
  }
  for (const SetAsideTask &Each : State.SetAside)
    SetAside.add(Row(Each.Asked, oneLine(Each.Reason)));
  showStatusSection("Latest verdicts", Recent);
  showStatusSection("Set aside", SetAside);
  showStatusSection("Findings", Findings);
  showStatusSection("Verdicts on code that has changed since", Outdated);
}

void printStatus(Review &Work, const ReviewState &State) {
  if (stdoutIsTerminal()) {
    showStatus(Work, State);
  } else {
    printStatusProgress(Work.session(), State);
    printStatusVerdicts(Work, State);
  }
  std::fflush(stdout);
  if (std::ranges::any_of(State.History, [&](const Ruling &Made) {
        return Made.isFinding() && !State.isSuperseded(Made);
      }))
    note("a person must validate each finding; they are in {}",
         (Work.session().directory() / "autopilot/findings").string());
}

int runStatus(const StatusOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, Options.Directory, IndexNeed::Unused);
  const Session &Home = Work->session();
  ReviewState State = readState(Home.directory());
  if (!Options.AsJson) {
    printStatus(*Work, State);
    return 0;
  }
  Json Whole{{"schema", nullptr},
             {"session", Home.directory().string()},
             {"repo_root", Home.manifest().RepoRoot.string()},
             {"candidate_count", Home.manifest().Candidates.size()},
             {"completed", State.completedRanks()},
             {"notice", ValidationNotice}};
  Whole.update(headOf(Home, State));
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
