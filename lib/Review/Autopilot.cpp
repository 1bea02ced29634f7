#include "kreach/Review/Autopilot.h"
#include "AutopilotLog.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Review/Findings.h"
#include "kreach/Review/Progress.h"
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

/// Says what \p Read finds wrong with an answer.
template <typename Reader> auto complaintsOf(const Reader &Read) {
  return [Read](const std::string &Text) -> std::string {
    try {
      Read(Text);
      return {};
    } catch (const InputError &Error) {
      return Error.what();
    }
  };
}

/// What the runs of one stage have shown.
struct StageRecord {
  /// The most tokens that one has taken, or one of an earlier stage.
  uint64_t Dearest = 0;
  bool HasRun = false;
  std::vector<Task> FailedInARow;
};

/// Each worker holds the mutex except while its runner is running.
class Pilot {
public:
  Pilot(Review &Work, const StageRunners &Llms, const Toolbox &Tools,
        const AutopilotOptions &Options)
      : Work(Work), Llms(Llms), Tools(Tools), Options(Options),
        Log(Work.session()) {
    for (const auto &[Stage, Llm] : Llms)
      Stages.insert(Stage);
  }

  AutopilotSummary fly() {
    OnInterrupt CleanUp([&Home = Work.session()] {
      AutopilotLog::markInterrupted(Home);
      foldJournalIfFree(Home);
    });
    checkTree();
    resume();
    announceCost();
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
    for (const auto &[Stage, Past] : Records)
      if (Summary.StopReason == "runner_failing" &&
          !Past.FailedInARow.empty()) {
        Work.restore(Past.FailedInARow);
        Summary.SetAside -= Past.FailedInARow.size();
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

    // What a person has brought back is not asked again.
    std::vector<Collected> Waiting = Work.collectBatch();
    Waiting.push_back(Work.collect(""));
    for (const Collected &Taken : Waiting)
      if (Taken.How == Collected::End::Recorded && Taken.Asked.isSweep())
        noteSweep(Taken.Swept, "from a saved answer");
      else if (Taken.How == Collected::End::Recorded)
        noteRuling(Taken.Made, "from a saved answer");
      else if (Taken.How != Collected::End::NoFile)
        Log.say(fmt::format("an answer was moved to {}: {}",
                            Taken.Archive.string(), Taken.Why));
  }

  void announceCost() {
    std::vector<StageForecast> Costs =
        forecast(Work.session().manifest(), Work.state(), Stages);
    for (const StageForecast &One : Costs)
      Log.say(forecastText(One));
    if (Options.TokenBudget && totalTokens(Costs) > Options.TokenBudget)
      Log.say(fmt::format("all of that takes about {} tokens, so the run will "
                          "stop early, within --token-budget {}",
                          totalTokens(Costs), Options.TokenBudget));
  }

  /// A later stage is taken to cost no less than an earlier one.
  void noteCost(ReviewStage Stage, uint64_t Tokens) {
    for (ReviewStage Each : Stages)
      if (Each >= Stage)
        Records[Each].Dearest = std::max(Records[Each].Dearest, Tokens);
  }

  std::vector<Task> runningTasks() const {
    return mapped(Running,
                  [](const auto &Entry) { return Entry.second.Asked; });
  }

  /// A sweep gets no tools: what it wants to look up becomes a suspect.
  RunRequest requestFor(const Task &Asked, const std::string &Prompt) {
    RunRequest Request{.Prompt = Prompt, .Tree = Work.subject().tree().root()};
    if (Asked.isSweep()) {
      Request.AnswerSchema = sweepSchema();
      Request.Check = complaintsOf(
          [Shown = Work.subject().sweptBy(Asked)](const std::string &Text) {
            placeSuspects(parseSweepAnswer(Text), Shown);
          });
    } else {
      Request.AnswerSchema = answerSchema();
      Request.Check = complaintsOf(&parseAnswer);
      Request.Tools = &Tools;
    }
    return Request;
  }

  void work() {
    std::unique_lock Held(Turn);
    try {
      while (std::optional<Job> Next = takeJob(Held)) {
        Next->Number = Log.beginRun(Next->Request.Prompt);
        Running.emplace(Next->Asked.id(), *Next);
        Log.say(fmt::format("{}: {} started as run {}; {} left",
                            Next->Asked.label(), Next->Asked.Target,
                            Next->Number,
                            formatDuration(std::chrono::duration<double>(
                                               Deadline - Clock::now())
                                               .count())));
        showStatus();
        Held.unlock();
        RunResult Result = Llms.at(Next->Asked.Stage)->run(Next->Request);
        Held.lock();
        Running.erase(Next->Asked.id());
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
    while (true) {
      const ReviewState &State = Work.state();
      std::vector<Task> Due =
          State.dueTasks(Work.session().manifest(), Stages, 1, runningTasks());
      if (Due.empty())
        return std::nullopt;
      Task &Asked = Due[0];
      try {
        Subject::Prompt Made =
            Work.subject().promptFor(Asked, State, Options.IncludeSnippet);
        Asked.Code = Made.Code;
        Asked.Swept = Made.Swept;
        for (const std::string &Caveat : Work.subject().caveatsAbout(Made.Code))
          if (Warned.insert(Caveat).second)
            Log.say("warning: " + Caveat);
        return Job{Asked, requestFor(Asked, Made.Text)};
      } catch (const UnitGone &Gone) {
        setAside(Asked, Gone.what());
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
          Log.say(fmt::format(
              "{} is not started: it needs room for {} tokens, and {} of the "
              "{} in --token-budget are spent; give at least --token-budget {}",
              Next->Asked.label(), Next->Reserved, Summary.Tokens.total(),
              Options.TokenBudget, Next->Reserved));
        stop(Next ? "token_budget" : "all_reviewed");
        break;
      }
    }
    return std::nullopt;
  }

  /// A run is expected to cost what the dearest one like it did, and must
  /// then still have the room that its runner keeps for the worst case.
  bool fundJob(Job &Next) {
    if (!Options.TokenBudget)
      return true;
    uint64_t Taken = Summary.Tokens.total();
    for (const auto &[Id, Each] : Running)
      Taken += Each.Reserved;
    const StageRecord &Past = Records[Next.Asked.Stage];
    Next.Reserved = std::max<uint64_t>({roughTokens(Next.Request.Prompt),
                                        estimateTokens(Next.Request.Prompt),
                                        Past.Dearest}) +
                    Llms.at(Next.Asked.Stage)->headroom(Next.Request);
    // Until one run has shown its cost, no other starts beside it.
    if (Taken + Next.Reserved > Options.TokenBudget ||
        (!Past.HasRun && !Running.empty()))
      return false;
    uint64_t Share =
        (Options.TokenBudget - Taken) / (Options.Jobs - Running.size());
    Next.Reserved = Next.Request.TokenLimit = std::max(Next.Reserved, Share);
    return true;
  }

  void finish(const Job &Done, const RunResult &Result) {
    ++Summary.Runs;
    Summary.Tokens += Result.Tokens;
    noteCost(Done.Asked.Stage, Result.Tokens.total());
    Records[Done.Asked.Stage].HasRun = true;
    std::string Trajectory = Log.endRun(Done.Number, Done.Asked, Result);
    for (const RunEvent &Event : Result.Events)
      if (Event.Kind == "warning" && Warned.insert(Event.Name).second)
        Log.say("warning: " + Event.Output);
    if (!Result.answered())
      return giveUp(Done, Result);

    Records[Done.Asked.Stage].FailedInARow.clear();
    Work.subject().refresh();
    IsFresh = true;
    Submission Given{
        {}, Result.Answer, "autopilot", Trajectory, Result.Tokens.total()};
    std::string Cost = fmt::format("{} tokens, {}", Result.Tokens.total(),
                                   formatDuration(Result.Seconds)),
                TooLate =
                    Done.Asked.label() + ": answered meanwhile by someone else";
    if (Done.Asked.isSweep()) {
      std::optional<SweepResult> Swept = Work.submitSweep(Done.Asked, Given);
      return Swept ? noteSweep(*Swept, Cost) : Log.say(TooLate);
    }
    Given.Said = parseAnswer(Result.Answer);
    Ruling Made;
    Submitted How = Work.submitFirst(Done.Asked, Given, Made);
    if (How == Submitted::AnsweredMeanwhile)
      return Log.say(TooLate);
    if (How == Submitted::CodeChanged) {
      Log.say(Done.Asked.label() + ": its code changed during the run, so the "
                                   "answer is only kept in responses/stale");
      if (++RunsOnChangingCode[Done.Asked.id()] >= MaxRunsOnChangingCode)
        setAside(Done.Asked, "its code changed during each run");
      return;
    }
    noteRuling(Made, fmt::format("{}; {} of {} units done", Cost,
                                 Work.state().completedRanks().size(),
                                 Work.session().unitCount()));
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
      Work.archive("unparsable", Done.Asked.archiveName(), Result.Answer);
      Summary.LastError = "the answer could not be read: " + Result.Error;
    }
    setAside(Done.Asked, Summary.LastError);
    std::vector<Task> &InARow = Records[Done.Asked.Stage].FailedInARow;
    InARow.push_back(Done.Asked);
    if (InARow.size() >= MaxFailuresInARow)
      stop("runner_failing");
  }

  void setAside(const Task &Asked, const std::string &Reason) {
    Work.setAside(Asked, Reason);
    ++Summary.SetAside;
    Log.say(fmt::format("{}: {} set aside: {}", Asked.label(), Asked.Target,
                        Reason));
  }

  void noteSweep(const SweepResult &Done, const std::string &Cost) {
    ++Summary.Sweeps;
    Summary.Suspects += Done.Units.size();
    Log.say(fmt::format("{}: {} has {}; {}", Done.Asked.label(),
                        Done.Asked.Target,
                        counted(Done.Units.size(), "suspect"), Cost));
    for (const std::string &Text : Done.Unplaced)
      Log.say(fmt::format("{}: in none of its functions: {}",
                          Done.Asked.label(), Text));
  }

  void stopIfWanted(const Ruling &Made) {
    if (Options.StopOnFinding && Made.isSupported() && !Made.Outdated &&
        Made.Origin.Sorted == Bucket::NewCandidate)
      Summary.StopReason = "finding";
  }

  void noteRuling(const Ruling &Made, const std::string &Cost) {
    ++(Made.Asked.isRefutation() ? Summary.Refutations : Summary.Verdicts);
    Summary.Refuted += Made.Outcome == Challenge::Refuted;
    // Where findings are challenged, only one that survives stops the run.
    if (Made.Outcome && Made.Outcome != Challenge::Refuted)
      stopIfWanted(Work.state().History[Made.Asked.Number - 1]);
    Log.say(fmt::format("{}: {} {}; {}", Made.Asked.label(), Made.Asked.Target,
                        verdictLabel(Made), Cost));
    if (!Made.isFinding())
      return;
    ++Summary.Findings;
    Summary.Supported += Made.isSupported();
    Summary.Unverified += Made.Checked.support() == Support::Unverified;
    Log.say(fmt::format("{}: evidence: {}", Made.Asked.label(),
                        Made.Checked.summary()));
    if (!Stages.contains(ReviewStage::Refute))
      stopIfWanted(Made);
  }

  void stop(const char *Reason) {
    if (Summary.StopReason.empty())
      Summary.StopReason = Reason;
  }

  void showStatus(std::string_view Stage = "running") const {
    Log.writeStatus(Stage, Summary, runningTasks());
  }

  Review &Work;
  const StageRunners &Llms;
  StageSet Stages;
  const Toolbox &Tools;
  const AutopilotOptions &Options;
  AutopilotLog Log;
  Clock::time_point Deadline = Clock::now() + Options.Duration;

  std::mutex Turn;
  std::condition_variable JobEnded;
  /// These two are by a task's id.
  std::map<std::string, Job> Running;
  std::map<std::string, unsigned> RunsOnChangingCode;
  std::map<ReviewStage, StageRecord> Records;
  /// The index was checked for the last verdict, just before this prompt.
  bool IsFresh = false;
  std::set<std::string> Warned;
  std::exception_ptr Crash;
  AutopilotSummary Summary;
};

} // namespace

AutopilotSummary runAutopilot(Review &Work, const StageRunners &Llms,
                              const Toolbox &Tools,
                              const AutopilotOptions &Options) {
  return Pilot(Work, Llms, Tools, Options).fly();
}

} // namespace kreach
