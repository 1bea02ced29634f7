#include "AutopilotLog.h"
#include "Fields.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <fstream>

namespace kreach {

AutopilotLog::AutopilotLog(const Session &Home)
    : Home(Home), Directory(Home.directory() / "autopilot"),
      Lock(FileLock::tryAcquire(Directory / ".lock")), StartedAt(utcNow()) {
  if (!Lock)
    throw Failure("another autopilot is running in {}; wait for it, and use "
                  "--jobs to review several units at once",
                  Home.directory().string());
  for (const char *Name : {"prompts", "exec", "findings"})
    fs::create_directories(Directory / Name);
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
  writeFile(Directory / "AUTOPILOT_BASELINE.json", dumpJson(Baseline) + '\n',
            Durability::Cache);
}

void AutopilotLog::say(const std::string &Line) const {
  std::string Safe = oneLine(Line, KiB);
  note("{}", Safe);
  std::ofstream(Directory / "AUTOPILOT_PROGRESS.txt", std::ios::app)
      << utcNow() + ' ' + Safe + '\n';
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
                        oneLine(Each.Target));
  writeFile(Directory / "AUTOPILOT_STATUS.txt", Text, Durability::Cache);
}

unsigned AutopilotLog::beginRun(const std::string &Prompt) {
  writeFile(Directory / fmt::format("prompts/run-{:04}.prompt.txt", ++LastRun),
            Prompt, Durability::Cache);
  return LastRun;
}

std::string AutopilotLog::endRun(unsigned Number, const Task &Asked,
                                 const RunResult &Result) const {
  auto Keep = [&](const char *Suffix, const std::string &Text) {
    std::string Name =
        fmt::format("autopilot/exec/run-{:04}.{}", Number, Suffix);
    writeFile(Home.directory() / Name, Text, Durability::Cache);
    return Name;
  };
  Keep("stdout.txt", Result.Out);
  Keep("stderr.txt", Result.Err);
  Json Trajectory = trajectoryJson(Result);
  Trajectory["unit"] = Asked.Rank;
  Trajectory["follow_up"] = Asked.Depth;
  Trajectory["target"] = Asked.Target;
  return Keep("trajectory.json", dumpJson(Trajectory) + '\n');
}

} // namespace kreach
