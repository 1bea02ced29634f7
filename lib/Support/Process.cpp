#include "kreach/Support/Process.h"
#include "Supervisor.h"
#include "kreach/Support/Error.h"
#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <llvm/Support/Program.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

struct Pipe {
  Descriptor Read, Write;

  Pipe() {
    int Ends[2];
    if (pipe2(Ends, O_CLOEXEC) != 0)
      throw Failure("cannot make a pipe: {}; use fewer jobs", strerror(errno));
    Read = Descriptor(Ends[0]);
    Write = Descriptor(Ends[1]);
  }
};

std::vector<std::string> childEnvironment(const ProcessOptions &Options) {
  std::vector<std::string> Entries;
  for (char **Entry = environ; *Entry; ++Entry)
    if (!Options.Environment.contains({*Entry, strcspn(*Entry, "=")}))
      Entries.emplace_back(*Entry);
  for (const auto &[Name, Value] : Options.Environment)
    if (Value)
      Entries.push_back(Name + '=' + *Value);
  return Entries;
}

std::vector<char *> nullTerminated(const std::vector<std::string> &Strings) {
  std::vector<char *> Pointers;
  Pointers.reserve(Strings.size() + 1);
  for (const std::string &String : Strings)
    Pointers.push_back(const_cast<char *>(String.c_str()));
  Pointers.push_back(nullptr);
  return Pointers;
}

/// False when nothing more is there now; closes the pipe at its end.
bool drain(Descriptor &From, std::string &To) {
  char Buffer[64 * KiB];
  ssize_t Count = From ? read(From.get(), Buffer, sizeof Buffer) : -1;
  if (Count == 0)
    From.close();
  To.append(Buffer, std::max<ssize_t>(Count, 0));
  return Count > 0;
}

/// Closes the pipe when all is written or the reader has gone.
void feed(Descriptor &To, std::string_view &Input) {
  if (!To)
    return;
  sigset_t BrokenPipe, Before;
  sigemptyset(&BrokenPipe);
  sigaddset(&BrokenPipe, SIGPIPE);
  pthread_sigmask(SIG_BLOCK, &BrokenPipe, &Before);
  ssize_t Count = write(To.get(), Input.data(), Input.size());
  bool Gone = Count < 0 && errno == EPIPE;
  timespec Now{};
  sigtimedwait(&BrokenPipe, nullptr, &Now);
  pthread_sigmask(SIG_SETMASK, &Before, nullptr);
  Input.remove_prefix(std::max<ssize_t>(Count, 0));
  if (Gone || Input.empty())
    To.close();
}

} // namespace

std::string ProcessResult::describe() const {
  switch (How) {
  case End::Exited:
    return fmt::format("exited with {}", Code);
  case End::Signalled:
    return fmt::format("died of signal {} ({})", Code, strsignal(Code));
  case End::TimedOut:
    return "timed out";
  case End::Flooded:
    return "printed more than the limit";
  case End::Stopped:
    return "was stopped";
  }
  return {};
}

Child::Child(const std::vector<std::string> &Arguments,
             const ProcessOptions &Options) {
  std::optional<fs::path> File = findProgram(Arguments.at(0));
  if (!File)
    throw Failure("cannot find the program {}; install it or add it to PATH",
                  Arguments[0]);
  std::vector<std::string> Environment = childEnvironment(Options);
  std::vector<char *> Argv = nullTerminated(Arguments),
                      Envp = nullTerminated(Environment);
  Pipe Input, Output, Errors, Launch;

  pid_t Parent = getpid();
  Killing.emplace([this] {
    siginfo_t Ended;
    if (Supervisor > 0 && kill(Supervisor, SIGTERM) == 0)
      waitid(P_PID, Supervisor, &Ended, WEXITED | WNOWAIT);
  });
  Supervisor = fork();
  if (Supervisor == 0) {
    forkUnderSupervisor(Parent);
    Program = getpid();
    if (write(Launch.Write.get(), &Program, sizeof Program) < 0)
      _exit(126);
    std::signal(SIGPIPE, SIG_DFL);
    dup2(Input.Read.get(), STDIN_FILENO);
    dup2(Output.Write.get(), STDOUT_FILENO);
    dup2(Errors.Write.get(), STDERR_FILENO);
    if (Options.Directory.empty() || chdir(Options.Directory.c_str()) == 0)
      execve(File->c_str(), Argv.data(), Envp.data());
    int Code = errno;
    _exit(write(Launch.Write.get(), &Code, sizeof Code) < 0 ? 126 : 127);
  }
  int Code = Supervisor < 0 ? errno : EAGAIN;
  Launch.Write.close();
  if (read(Launch.Read.get(), &Program, sizeof Program) <= 0 ||
      read(Launch.Read.get(), &Code, sizeof Code) > 0) {
    stop();
    throw Failure("cannot start {}: {}", Arguments[0], strerror(Code));
  }
  In = std::move(Input.Write);
  Out = std::move(Output.Read);
  Err = std::move(Errors.Read);
}

bool Child::hasEnded() const {
  siginfo_t Info{};
  return waitid(P_PID, Supervisor, &Info, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         Info.si_pid != 0;
}

ProcessResult Child::stop() {
  if (Supervisor <= 0)
    return {};
  kill(Supervisor, SIGTERM);
  Killing.reset();
  int Status = 0;
  TEMP_FAILURE_RETRY(waitpid(Supervisor, &Status, 0));
  Supervisor = 0;
  if (WIFSIGNALED(Status))
    return {ProcessResult::End::Signalled, WTERMSIG(Status)};
  return {ProcessResult::End::Exited, WEXITSTATUS(Status)};
}

ProcessResult runProcess(const std::vector<std::string> &Arguments,
                         const ProcessOptions &Options) {
  Child Running(Arguments, Options);
  for (const Descriptor *End : {&Running.In, &Running.Out, &Running.Err})
    fcntl(End->get(), F_SETFL, O_NONBLOCK);
  auto Deadline = std::chrono::steady_clock::now() + Options.Timeout;
  std::string_view Input = Options.Input;
  std::string Out, Err;
  std::optional<ProcessResult::End> Cut;

  // The program's end counts, not that of its pipes: a stray grandchild may
  // hold them open.
  while (!Cut) {
    bool Ended = Running.hasEnded();
    feed(Running.In, Input);
    bool GotOut = drain(Running.Out, Out), GotErr = drain(Running.Err, Err);
    if (Out.size() + Err.size() > Options.OutputLimit)
      Cut = ProcessResult::End::Flooded;
    else if (Options.Watch && !Options.Watch(Out))
      Cut = ProcessResult::End::Stopped;
    else if (Ended && !GotOut && !GotErr)
      break;
    else if (Options.Timeout.count() &&
             std::chrono::steady_clock::now() > Deadline)
      Cut = ProcessResult::End::TimedOut;
    pollfd Waits[] = {{Running.In.get(), POLLOUT, 0},
                      {Running.Out.get(), POLLIN, 0},
                      {Running.Err.get(), POLLIN, 0}};
    if (!GotOut && !GotErr)
      poll(Waits, 3, Running.Out || Running.Err ? 50 : 1);
  }
  ProcessResult Result = Running.stop();
  Result.How = Cut.value_or(Result.How);
  Result.Out = std::move(Out);
  Result.Err = std::move(Err);
  return Result;
}

std::optional<fs::path> findProgram(std::string_view Name) {
  if (Name.empty())
    return std::nullopt;
  llvm::ErrorOr<std::string> Found = llvm::sys::findProgramByName(Name);
  if (!Found || access(Found->c_str(), X_OK) != 0)
    return std::nullopt;
  return fs::absolute(*Found);
}

} // namespace kreach
