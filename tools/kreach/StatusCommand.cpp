#include "ReviewCommon.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Review/Findings.h"

namespace kreach {
namespace {

struct StatusOptions {
  std::string Directory;
  bool AsJson = false;
};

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

void printStatusVerdicts(Review &Work, const ReviewState &State) {
  constexpr size_t Recent = 5;
  std::span History = State.History;
  uint64_t Tokens = 0;
  for (const Ruling &Made : History)
    Tokens += Made.Tokens;
  printLine("verdicts={}\ntokens={}", History.size(), Tokens);
  for (const Ruling &Made : History.last(std::min(Recent, History.size())))
    printLine("history rank={} verdict={} target={}", statusRank(Made.Asked),
              nameOf(Made.Said.Judged), escapedName(Made.Asked.Target));
  for (const SetAsideTask &Each : State.SetAside)
    printLine("set_aside rank={} target={} reason={}", Each.Asked.Rank,
              escapedName(Each.Asked.Target), oneLine(Each.Reason));
  bool Any = false;
  for (const Ruling &Made : History) {
    if (State.isSuperseded(Made))
      continue;
    std::string Target = escapedName(Made.Asked.Target);
    Any |= Made.isFinding();
    if (Made.isFinding())
      printLine("finding rank={} verdict={} supported={:d} bucket={} target={}",
                Made.Asked.Rank, nameOf(Made.Said.Judged), Made.isSupported(),
                nameOf(Made.Origin.Sorted), Target);
    if (Made.isFinding() && Made.Checked.support() == Support::Unverified)
      printLine("unverified rank={} target={} reason={}", Made.Asked.Rank,
                Target, Made.Checked.lack());
    if (Made.Outdated || driftUnder(Work, Made) == Drift::Kind::Changed)
      printLine("outdated rank={} verdict={} target={}", Made.Asked.Rank,
                nameOf(Made.Said.Judged), Target);
  }
  std::fflush(stdout);
  if (Any)
    note("a person must validate each finding; they are in {}",
         (Work.session().directory() / "autopilot/findings").string());
}

int runStatus(const StatusOptions &Options, const GlobalOptions &Global) {
  std::unique_ptr<Review> Work =
      openReview(Global, Options.Directory, IndexNeed::Unused);
  const Session &Home = Work->session();
  ReviewState State = readState(Home.directory());
  if (!Options.AsJson) {
    printStatusProgress(Home, State);
    printStatusVerdicts(*Work, State);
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
