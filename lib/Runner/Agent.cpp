// Running an agent program: Codex CLI or Claude Code.
#include "Backends.h"
#include "kreach/Support/Process.h"
#include <csignal>
#include <fstream>
#include <sstream>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

constexpr size_t AgentOutputLimit = 32 * MiB, KeptOutput = 2 * MiB;
constexpr const char *RunVariable = "KREACH_RUN";

struct OwnChild {
  pid_t Id = 0, Group = 0, Session = 0;
  bool Ended = false;
};

std::vector<OwnChild> ownChildren() {
  std::vector<OwnChild> Found;
  std::error_code Ignored;
  for (const fs::path &Entry : fs::directory_iterator("/proc", Ignored)) {
    OwnChild Each{std::atoi(Entry.filename().c_str())};
    std::string Stat;
    if (Each.Id <= 0 || !std::getline(std::ifstream(Entry / "stat"), Stat))
      continue;
    char State = 0;
    pid_t Parent = 0;
    std::istringstream(Stat.substr(Stat.rfind(')') + 1)) >> State >> Parent >>
        Each.Group >> Each.Session;
    Each.Ended = State == 'Z';
    if (Parent == getpid())
      Found.push_back(Each);
  }
  return Found;
}

bool belongsToRun(pid_t Id, const std::string &RunId) {
  std::string Mark = fmt::format("{}={}", RunVariable, RunId);
  std::ifstream Environment(fmt::format("/proc/{}/environ", Id));
  for (std::string Variable; std::getline(Environment, Variable, '\0');)
    if (Variable == Mark)
      return true;
  return false;
}

/// Agents start their tools in sessions of their own, out of reach of a signal
/// to the process group. kreach adopts such orphans, and tells those of one run
/// by a variable that they inherit.
void endOrphans(const std::string &RunId) {
  // The group has only just been killed, and its orphans come as it dies.
  std::this_thread::sleep_for(std::chrono::milliseconds(20));
  for (bool More = true; std::exchange(More, false);)
    for (const OwnChild &Each : ownChildren()) {
      // What looks like a Child is left for its owner to wait for.
      bool Adopted = Each.Group != Each.Id || Each.Session != getsid(0);
      if (belongsToRun(Each.Id, RunId))
        kill(Each.Id, SIGKILL);
      else if (!Adopted || !Each.Ended)
        continue;
      More |= waitpid(Each.Id, nullptr, 0) > 0;
    }
}

} // namespace

std::string locateAgent(const RunnerOptions &Options,
                        std::string_view InstallHint) {
  std::string Name = Options.Program.empty() ? Options.Name : Options.Program;
  if (std::optional<fs::path> Found = findProgram(Name))
    return *Found;
  throw InputError("cannot find the program {}; install it ({}), name it with "
                   "--runner-program, or choose another --runner",
                   Name, InstallHint);
}

void AgentEvents::read(std::string_view Printed) {
  for (std::string_view Line : splitLines(Printed))
    if (Line.starts_with('{'))
      note(jsonOrNull(Line));
}

void runAgent(const std::vector<std::string> &Arguments,
              const fs::path &Directory, const RunRequest &Request,
              AgentEvents &Events) {
  RunResult &Result = Events.Result;
  std::string Input = Request.Prompt;
  if (!Request.Tree.empty())
    Input +=
        fmt::format("\nPaths are relative to {}.\n", Request.Tree.string());
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  ProcessResult Run = runProcess(
      Arguments, {.Directory = Directory,
                  .Environment = {{RunVariable, Directory}, {"PWD", Directory}},
                  .Input = Input,
                  .Timeout = Request.Timeout,
                  .OutputLimit = AgentOutputLimit});
  endOrphans(Directory);
  Result.Out += Run.Out.substr(0, KeptOutput);
  Result.Err += Run.Err.substr(0, KeptOutput);

  std::string Ending = Result.RunnerName + " " + Run.describe();
  if (Run.How == ProcessResult::End::Flooded)
    throw Failure("{} of {} MiB", Ending, AgentOutputLimit / MiB);
  Events.read(Run.Out);
  if (Run.How == ProcessResult::End::TimedOut)
    throw runTimedOut(Ending);
  if (Run.succeeded())
    return Events.conclude("");
  std::string_view Said = trim(Run.Err);
  Said.remove_prefix(Said.size() - std::min<size_t>(Said.size(), 300));
  Events.conclude(Said.empty() ? Ending : Ending + ": " + oneLine(Said));
}

} // namespace kreach
