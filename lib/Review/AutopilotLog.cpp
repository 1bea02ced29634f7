#include "AutopilotLog.h"
#include "Fields.h"
#include "kreach/Bundle/Prompt.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

constexpr std::string_view RunningStage = "stage=running\n";

fs::path statusFileOf(const Session &Home) {
  return Home.directory() / "autopilot/AUTOPILOT_STATUS.txt";
}

fs::path pilotLockOf(const Session &Home) {
  return Home.directory() / "autopilot/.lock";
}

} // namespace

bool AutopilotLog::saysRunning(const Session &Home) {
  return readIfThere(statusFileOf(Home), MiB).starts_with(RunningStage);
}

void AutopilotLog::markInterrupted(const Session &Home) {
  std::string Old = readIfThere(statusFileOf(Home), MiB),
              New = "stage=interrupted\nstop_reason=interrupted\n";
  if (!Old.starts_with(RunningStage))
    return;
  for (std::string_view Line : splitLines(Old))
    if (!Line.starts_with("stage=") && !Line.starts_with("stop_reason=") &&
        !Line.starts_with("current_"))
      (New += Line) += '\n';
  writeFile(statusFileOf(Home), New);
}

void AutopilotLog::clearIfDead(const Session &Home) {
  // kernel-harness takes no lock, so nothing shows whether it is alive.
  if (!fs::exists(pilotLockOf(Home)) && !Home.manifest().Version)
    return;
  if (std::optional<FileLock> Lock = FileLock::tryAcquire(pilotLockOf(Home)))
    markInterrupted(Home);
}

AutopilotLog::AutopilotLog(const Session &Home)
    : Home(Home), Directory(Home.directory() / "autopilot"),
      StartedAt(utcNow()) {
  for (const char *Name : {"prompts", "exec", "findings"})
    makePrivateDirectories(Directory / Name);
  // Under the review's lock, so that clearIfDead is not taken for an autopilot.
  FileLock Turn = FileLock::acquire(Home.lockFile());
  Lock = FileLock::tryAcquire(pilotLockOf(Home));
  if (!Lock)
    throw Failure("another autopilot is running in {}; wait for it, and use "
                  "--jobs to review several units at once",
                  Home.directory().string());
  constexpr std::string_view Prefix = "run-";
  for (const fs::path &File : fs::directory_iterator(Directory / "prompts"))
    if (std::string Name = File.filename(); Name.starts_with(Prefix))
      LastRun = std::max<unsigned>(LastRun, std::atoi(&Name[Prefix.size()]));
}

void AutopilotLog::start(const GitState &Git) {
  Json Baseline{{"schema", "kreach.baseline/1"},
                {"started_at", StartedAt},
                {"is_git", Git.IsGit},
                {"status_ok", Git.StatusOk},
                {"branch", Git.Branch},
                {"head", Git.Head},
                {"dirty", Git.dirty()},
                {"dirty_files", Git.DirtyFiles},
                {"error", Git.Error}};
  writeFile(Directory / "AUTOPILOT_BASELINE.json", dumpJson(Baseline) + '\n');
}

void AutopilotLog::say(const std::string &Line) const {
  std::string Safe = oneLine(Line, KiB);
  note("{}", Safe);
  appendToFile(Directory / "AUTOPILOT_PROGRESS.txt",
               utcNow() + ' ' + Safe + '\n', Durability::Cache);
}

void AutopilotLog::writeStatus(std::string_view Stage,
                               const AutopilotSummary &SoFar,
                               const std::vector<Task> &Running) const {
  std::string Text = fmt::format(
      "stage={}\nstop_reason={}\nsession={}\nrepo_root={}\nstarted_at={}\n"
      "updated_at={}\nruns={}\nverdicts={}\nfindings={}\nset_aside={}\n"
      "tokens={}\n",
      Stage, SoFar.StopReason, Home.directory().string(),
      Home.manifest().RepoRoot.string(), StartedAt, utcNow(), LastRun,
      SoFar.Verdicts, SoFar.Findings, SoFar.SetAside, SoFar.Tokens.total());
  for (const Task &Each : Running)
    Text += fmt::format("current_rank={}\ncurrent_target={}\n", Each.Rank,
                        escapedName(Each.Target));
  writeFile(statusFileOf(Home), Text);
}

unsigned AutopilotLog::beginRun(const std::string &Prompt) {
  writeFile(Directory / fmt::format("prompts/run-{:04}.prompt.txt", ++LastRun),
            Prompt);
  return LastRun;
}

std::string AutopilotLog::endRun(unsigned Number, const Task &Asked,
                                 const RunResult &Result) const {
  auto Keep = [&](const char *Suffix, const std::string &Text) {
    std::string Name =
        fmt::format("autopilot/exec/run-{:04}.{}", Number, Suffix);
    writeFile(Home.directory() / Name, Text);
    return Name;
  };
  Keep("stdout.txt", Result.Out);
  Keep("stderr.txt", Result.Err);
  Json Trajectory = trajectoryJson(Result);
  Trajectory["unit"] = Asked.Rank;
  Trajectory["follow_up"] = Asked.Depth;
  Trajectory["prompt"] = Asked.id();
  Trajectory["target"] = Asked.Target;
  return Keep("trajectory.json", dumpJson(Trajectory) + '\n');
}

} // namespace kreach
