// The server sends a call as one line. The worker answers with an empty line
// once it has prepared, and then with the result.
#include "ToolWorker.h"
#include "Protocol.h"
#include "kreach/Support/Error.h"
#include <csignal>
#include <cstring>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

namespace kreach {
namespace {

constexpr int CancelCheckMilliseconds = 20;
constexpr size_t WorkerLineLimit = 8 * McpMessageLimit;

/// If the other side has gone, the next read shows it.
void sendWorkerLine(int To, std::string Line) {
  Line += '\n';
  for (std::string_view Rest = Line; !Rest.empty();) {
    ssize_t Count =
        TEMP_FAILURE_RETRY(send(To, Rest.data(), Rest.size(), MSG_NOSIGNAL));
    if (Count < 0)
      return;
    Rest.remove_prefix(Count);
  }
}

[[noreturn]] void workForServer(const ServedTools &Served, int Inherited) try {
  // The server's connections must not stay open for the worker's sake.
  constexpr int Server = STDIN_FILENO;
  dup2(Inherited, Server);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  closefrom(STDERR_FILENO + 1);
  // PR_SET_PDEATHSIG would fire when the connection's thread ends.
  std::thread([] {
    pollfd Watched{Server, POLLRDHUP};
    TEMP_FAILURE_RETRY(poll(&Watched, 1, -1));
    _exit(0);
  }).detach();

  LineReader Calls(Server, WorkerLineLimit);
  while (std::optional<std::string> Line = Calls.next()) {
    Json Call = parseJson(*Line, "the call");
    if (Served.Prepare)
      Served.Prepare();
    sendWorkerLine(Server, "");
    ToolResult Result = Served.Tools.call(Call[0].get<std::string>(), Call[1]);
    sendWorkerLine(Server,
                   dumpJson(Json::array({Result.Text, Result.IsError}), -1));
  }
  _exit(0);
} catch (...) {
  _exit(1);
}

} // namespace

void ToolWorker::start() {
  int Ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, Ends) != 0)
    throw Failure("cannot make a socket: {}", strerror(errno));
  Channel = Descriptor(Ends[0]);
  Descriptor Other(Ends[1]);
  Process = fork();
  if (Process < 0)
    throw Failure("cannot start a process for the tools: {}", strerror(errno));
  if (Process == 0)
    workForServer(Served, Other.get());
  Replies.emplace(Channel.get(), WorkerLineLimit);
}

void ToolWorker::stop() {
  if (Process > 0 && kill(Process, SIGKILL) == 0)
    TEMP_FAILURE_RETRY(waitpid(Process, nullptr, 0));
  Process = 0;
  Channel.close();
}

std::optional<ToolResult>
ToolWorker::call(const std::string &Name, const Json &Arguments,
                 const std::function<bool()> &IsCancelled) {
  std::scoped_lock Held(Turn);
  if (IsCancelled())
    return std::nullopt;
  if (Process <= 0)
    start();
  sendWorkerLine(Channel.get(), dumpJson(Json::array({Name, Arguments}), -1));
  for (bool Prepared = false; !Replies->hasEnded();) {
    std::optional<std::string> Line = Replies->next(CancelCheckMilliseconds);
    if (Line && Prepared) {
      Json Result = parseJson(*Line, "the tool's result");
      return ToolResult{Result[0], Result[1]};
    }
    Prepared |= Line.has_value();
    if (Prepared && IsCancelled()) {
      stop();
      return std::nullopt;
    }
  }
  stop();
  return ToolResult{
      fmt::format("the tool {} crashed or was killed; try again", Name), true};
}

} // namespace kreach
