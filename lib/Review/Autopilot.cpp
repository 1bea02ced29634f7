#include "kreach/Review/Autopilot.h"
#include "AutopilotLog.h"
#include "kreach/Review/Findings.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <condition_variable>
#include <thread>

namespace kreach {
namespace {

/// This many failures in a row are the runner's fault and not the units'.
constexpr size_t MaxFailuresInARow = 5;
/// A unit whose code changes under this many runs is set aside.
constexpr unsigned MaxRunsOnChangingCode = 3;

std::string complaintAbout(const std::string &Text) {
  try {
    parseAnswer(Text);
    return {};
  } catch (const InputError &Error) {
    return Error.what();
  }
}

/// Each worker holds the mutex except while its runner is running.
class Pilot {
public:
  Pilot(Review &Work, const Runner &Llm, const Toolbox &Tools,
        const AutopilotOptions &Options)
      : Work(Work), Llm(Llm), Tools(Tools), Options(Options),
        Log(Work.session()) {}

  AutopilotSummary fly() {
    OnInterrupt CleanUp([&Home = Work.session()] {
      AutopilotLog::markInterrupted(Home);
      foldJournalIfFree(Home);
    });
    checkTree();
    resume();
    {
      std::vector<std::jthread> Workers;
      Workers.reserve(Options.Jobs);
      for (unsigned I = 0; I < Options.Jobs; ++I)
        Workers.emplace_back([this] { work(); });
    }
    if (Crash) {
      showStatus("failed");
      foldJournalIfFree(Work.session());
      std::rethrow_exception(Crash);
    }
    if (Summary.StopReason == "runner_failing") {
      Work.restore(FailedInARow);
      Summary.SetAside -= FailedInARow.size();
    }
    Work.flush();
    Log.say("stop_reason=" + Summary.StopReason);
    showStatus(Summary.StopReason == "finding"          ? "stopped_on_finding"
               : Summary.StopReason == "runner_failing" ? "failed"
                                                        : "finished");
    return Summary;
  }

private:
  using Clock = std::chrono::steady_clock;

  struct Job {
    Task Asked;
    RunRequest Request;
    unsigned Number = 0;
    /// What it is expected to spend.
    uint64_t Reserved = 0;
    /// Its deadline is the autopilot's, so a timeout is not its fault.
    bool Hurried = false;
  };

  void checkTree() {
    fs::path Root = Work.subject().tree().root();
    GitState Git = readGitState(Root);
    Log.start(Git);
    if (Git.known() && !Git.dirty())
      return;
    std::string Problem =
        Git.known()
            ? fmt::format("{} has {}, such as {}", Root.string(),
                          counted(Git.DirtyFiles.size(), "changed file"),
                          Git.DirtyFiles[0])
            : fmt::format("{} has no usable git state ({})", Root.string(),
                          Git.Error);
    if (Options.RequireCleanTree) {
      showStatus(Git.known() ? "blocked_dirty_tree"
                             : "blocked_unverified_tree");
      throw InputError("{}; use a clean checkout, or drop --require-clean-tree",
                       Problem);
    }
    if (Options.StopOnFinding)
      Log.say(fmt::format("warning: {}, so no verdict can be new_candidate and "
                          "--stop-on-finding will not stop",
                          Problem));
  }

  void resume() {
    Work.restore(Options.RetrySetAside
                     ? mapped(Work.state().SetAside, &SetAsideTask::Asked)
                     : std::vector<Task>());
    if (!Options.RunnerKeepsLimit)
      for (const Ruling &Earlier : Work.state().History)
        Dearest = std::max(Dearest, Earlier.Tokens);

    Collected Waiting = Work.collect("");
    if (Waiting.How == Collected::End::Recorded)
      noteRuling(Waiting.Made,
                 "from " + Work.session().responseFile().string());
    else if (Waiting.How != Collected::End::NoFile)
      Log.say(fmt::format("an answer was moved to {}: {}",
                          Waiting.Archive.string(), Waiting.Why));
  }

  void work() {
    std::unique_lock Held(Turn);
    try {
      while (std::optional<Job> Next = takeJob(Held)) {
        Next->Number = Log.beginRun(Next->Request.Prompt);
        Running.emplace(Next->Asked.Rank, *Next);
        Log.say(fmt::format("{}: {} started as run {}; {} left",
                            Next->Asked.label(), Next->Asked.Target,
                            Next->Number,
                            formatDuration(std::chrono::duration<double>(
                                               Deadline - Clock::now())
                                               .count())));
        showStatus();
        Held.unlock();
        RunResult Result = Llm.run(Next->Request);
        Held.lock();
        Running.erase(Next->Asked.Rank);
        finish(*Next, Result);
        showStatus();
        JobEnded.notify_all();
      }
    } catch (const std::exception &) {
      if (!Held)
        Held.lock();
      Crash = std::current_exception();
      stop("error");
    }
    JobEnded.notify_all();
  }

  /// The next task that is free, with its prompt.
  std::optional<Job> prepareJob() {
    if (!IsFresh)
      Work.subject().refresh();
    IsFresh = false;
    std::set<unsigned> Busy;
    for (const auto &[Rank, Each] : Running)
      Busy.insert(Rank);
    while (true) {
      const ReviewState &State = Work.state();
      std::optional<Task> Asked =
          State.nextTask(Work.session().manifest(), Busy);
      if (!Asked)
        return std::nullopt;
      try {
        Subject::Prompt Made =
            Work.subject().promptFor(*Asked, State, Options.IncludeSnippet);
        Asked->Code = Made.Code;
        for (const std::string &Caveat : Work.subject().caveatsAbout(Made.Code))
          if (Warned.insert(Caveat).second)
            Log.say("warning: " + Caveat);
        return Job{*Asked,
                   {.Prompt = Made.Text,
                    .AnswerSchema = answerSchema(),
                    .Check = complaintAbout,
                    .Tree = Work.subject().tree().root(),
                    .Tools = &Tools}};
      } catch (const UnitGone &Gone) {
        setAside(*Asked, Gone.what());
      }
    }
  }

  std::optional<Job> takeJob(std::unique_lock<std::mutex> &Held) {
    for (; Summary.StopReason.empty(); JobEnded.wait(Held)) {
      std::optional<Job> Next = prepareJob();
      if (Next) {
        auto Left = std::chrono::floor<std::chrono::milliseconds>(Deadline -
                                                                  Clock::now());
        if (Left.count() <= 0) {
          stop("duration");
          break;
        }
        Next->Hurried = Left < Options.PerRunTimeout;
        Next->Request.Timeout = std::min(Left, Options.PerRunTimeout);
        if (fundJob(*Next))
          return Next;
      }
      // A running job may yet name a follow-up, or leave tokens unspent.
      if (Running.empty()) {
        if (Next)
          Log.say(fmt::format("{} is not started: it needs room for {} tokens, "
                              "and {} of the {} in --token-budget are spent",
                              Next->Asked.label(), Next->Reserved,
                              Summary.Tokens.total(), Options.TokenBudget));
        stop(Next ? "token_budget" : "all_reviewed");
        break;
      }
    }
    return std::nullopt;
  }

  /// A run is expected to cost what the dearest one did. One that cannot be
  /// ended in time needs room for twice that.
  bool fundJob(Job &Next) const {
    if (!Options.TokenBudget)
      return true;
    uint64_t Taken = Summary.Tokens.total();
    for (const auto &[Rank, Each] : Running)
      Taken += Each.Reserved;
    Next.Reserved = std::max(roughTokens(Next.Request.Prompt), Dearest) *
                    (Options.RunnerKeepsLimit ? 1 : 2);
    // Until one run has shown its cost, no other starts beside it.
    if (Taken + Next.Reserved > Options.TokenBudget ||
        (!Summary.Runs && !Running.empty()))
      return false;
    uint64_t Share =
        (Options.TokenBudget - Taken) / (Options.Jobs - Running.size());
    Next.Reserved = Next.Request.TokenLimit = std::max(Next.Reserved, Share);
    return true;
  }

  void finish(const Job &Done, const RunResult &Result) {
    ++Summary.Runs;
    Summary.Tokens += Result.Tokens;
    Dearest = std::max(Dearest, Result.Tokens.total());
    std::string Trajectory = Log.endRun(Done.Number, Done.Asked, Result);
    for (const RunEvent &Event : Result.Events)
      if (Event.Kind == "warning" && Warned.insert(Event.Name).second)
        Log.say("warning: " + Event.Output);
    if (!Result.answered())
      return giveUp(Done, Result);

    FailedInARow.clear();
    Work.subject().refresh();
    IsFresh = true;
    Ruling Made;
    Submitted How =
        Work.submitFirst(Done.Asked,
                         {parseAnswer(Result.Answer), Result.Answer,
                          "autopilot", Trajectory, Result.Tokens.total()},
                         Made);
    if (How == Submitted::AnsweredMeanwhile)
      return Log.say(Done.Asked.label() +
                     ": answered meanwhile by someone else");
    if (How == Submitted::CodeChanged) {
      Log.say(Done.Asked.label() + ": its code changed during the run, so the "
                                   "answer is only kept in responses/stale");
      if (++RunsOnChangingCode[Done.Asked.Rank] >= MaxRunsOnChangingCode)
        setAside(Done.Asked, "its code changed during each run");
      return;
    }
    noteRuling(Made, fmt::format("{} tokens, {}; {} of {} units done",
                                 Result.Tokens.total(),
                                 formatDuration(Result.Seconds),
                                 Work.state().completedRanks().size(),
                                 Work.session().manifest().Candidates.size()));
  }

  void giveUp(const Job &Done, const RunResult &Result) {
    using enum RunResult::End;
    if (Result.How == OutOfTokens || (Result.How == TimedOut && Done.Hurried)) {
      stop(Result.How == TimedOut ? "duration" : "token_budget");
      Log.say(fmt::format("{}: left for the next run: {}", Done.Asked.label(),
                          Result.Error));
      return;
    }
    Summary.LastError = Result.Error;
    if (Result.How == Unreadable) {
      Work.archive("unparsable", Done.Asked.Target, Result.Answer);
      Summary.LastError = "the answer could not be read: " + Result.Error;
    }
    setAside(Done.Asked, Summary.LastError);
    FailedInARow.push_back(Done.Asked);
    if (FailedInARow.size() >= MaxFailuresInARow)
      stop("runner_failing");
  }

  void setAside(const Task &Asked, const std::string &Reason) {
    Work.setAside(Asked, Reason);
    ++Summary.SetAside;
    Log.say(fmt::format("{}: {} set aside: {}", Asked.label(), Asked.Target,
                        Reason));
  }

  void noteRuling(const Ruling &Made, const std::string &Cost) {
    ++Summary.Verdicts;
    Log.say(fmt::format("{}: {} {}; {}", Made.Asked.label(), Made.Asked.Target,
                        verdictLabel(Made), Cost));
    if (!Made.isFinding())
      return;
    ++Summary.Findings;
    Summary.Supported += Made.isSupported();
    Summary.Unverified += Made.Checked.support() == Support::Unverified;
    Log.say(fmt::format("{}: evidence: {}", Made.Asked.label(),
                        Made.Checked.summary()));
    if (Options.StopOnFinding && Made.isSupported() && !Made.Outdated &&
        Made.Origin.Sorted == Bucket::NewCandidate)
      Summary.StopReason = "finding";
  }

  void stop(const char *Reason) {
    if (Summary.StopReason.empty())
      Summary.StopReason = Reason;
  }

  void showStatus(std::string_view Stage = "running") const {
    auto TaskOf = [](const auto &Entry) { return Entry.second.Asked; };
    Log.writeStatus(Stage, Summary, mapped(Running, TaskOf));
  }

  Review &Work;
  const Runner &Llm;
  const Toolbox &Tools;
  const AutopilotOptions &Options;
  AutopilotLog Log;
  Clock::time_point Deadline = Clock::now() + Options.Duration;

  std::mutex Turn;
  std::condition_variable JobEnded;
  /// By rank: a unit and its follow-ups run one after the other.
  std::map<unsigned, Job> Running;
  std::vector<Task> FailedInARow;
  std::map<unsigned, unsigned> RunsOnChangingCode;
  /// The most tokens that one run has taken.
  uint64_t Dearest = 0;
  /// The index was checked for the last verdict, just before this prompt.
  bool IsFresh = false;
  std::set<std::string> Warned;
  std::exception_ptr Crash;
  AutopilotSummary Summary;
};

} // namespace

AutopilotSummary runAutopilot(Review &Work, const Runner &Llm,
                              const Toolbox &Tools,
                              const AutopilotOptions &Options) {
  return Pilot(Work, Llm, Tools, Options).fly();
}

} // namespace kreach
