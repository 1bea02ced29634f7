#include "Supervisor.h"
#include <csignal>
#include <cstdlib>
#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace kreach {
namespace {

/// Orphans are handed to the supervisor, so each round reaches a generation
/// further down. Returns false if none of them could be killed.
bool killChildren() {
  DIR *Processes = opendir("/proc");
  if (!Processes)
    return false;
  bool Killed = false;
  while (const dirent *Entry = readdir(Processes)) {
    auto Id = pid_t(std::strtol(Entry->d_name, nullptr, 10));
    siginfo_t Info;
    // waitid fails for a process that is no child of ours.
    if (Id > 0 && waitid(P_PID, Id, &Info, WEXITED | WNOHANG | WNOWAIT) == 0 &&
        kill(Id, SIGKILL) == 0)
      Killed = waitpid(Id, nullptr, 0) == Id;
  }
  closedir(Processes);
  return Killed;
}

/// Leaves the program unreaped, so that its id still names its group.
void waitForProgram(pid_t Program) {
  sigset_t Awaited;
  sigemptyset(&Awaited);
  sigaddset(&Awaited, SIGCHLD);
  sigaddset(&Awaited, SIGTERM);
  for (int Signal = 0; Signal != SIGTERM;) {
    siginfo_t Ended{};
    waitid(P_ALL, 0, &Ended, WEXITED | WNOHANG | WNOWAIT);
    if (Ended.si_pid == Program)
      return;
    if (Ended.si_pid)
      waitpid(Ended.si_pid, nullptr, 0);
    else
      sigwait(&Awaited, &Signal);
  }
}

void blockSignals(bool Blocked) {
  sigset_t All;
  sigfillset(&All);
  sigprocmask(Blocked ? SIG_BLOCK : SIG_UNBLOCK, &All, nullptr);
}

[[noreturn]] void endAs(int Status) {
  if (WIFSIGNALED(Status)) {
    prctl(PR_SET_DUMPABLE, 0);
    std::signal(WTERMSIG(Status), SIG_DFL);
    blockSignals(false);
    kill(getpid(), WTERMSIG(Status));
  }
  _exit(WEXITSTATUS(Status));
}

} // namespace

void forkUnderSupervisor(pid_t Parent) {
  blockSignals(true);
  // With a group and a name of its own, it survives `kill -9 -GROUP` and
  // `killall -9 kreach`.
  setpgid(0, 0);
  prctl(PR_SET_NAME, "supervisor");
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  std::signal(SIGCHLD, SIG_DFL);
  pid_t Program = getppid() == Parent ? fork() : -1;
  if (Program < 0)
    _exit(EXIT_FAILURE);
  if (Program == 0) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return blockSignals(false);
  }

  // kreach's locks and pipes must not stay open for the supervisor's sake.
  closefrom(0);
  waitForProgram(Program);
  kill(-Program, SIGKILL);
  kill(Program, SIGKILL);
  int Status = 0;
  waitpid(Program, &Status, 0);
  for (pid_t Reaped; (Reaped = waitpid(-1, nullptr, WNOHANG)) >= 0;)
    if (!Reaped && !killChildren())
      break;
  endAs(Status);
}

} // namespace kreach
