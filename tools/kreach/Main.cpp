#include "Command.h"
#include "kreach/Support/Error.h"
#include <csignal>
#include <cstring>
#include <llvm/ADT/ScopeExit.h>
#include <poll.h>
#include <unistd.h>

static bool readerHasLeft() {
  pollfd Output{STDOUT_FILENO};
  return poll(&Output, 1, 0) > 0 && (Output.revents & (POLLERR | POLLHUP));
}

int main(int Argc, char **Argv) {
  using namespace kreach;
  // Past a file size limit, fail the write and say so instead of dying.
  std::signal(SIGXFSZ, SIG_IGN);
  // A reader that leaves early, such as head, must not end an index or a review
  // half way, nor fail a script that has pipefail set.
  std::signal(SIGPIPE, SIG_IGN);
  auto Finish = llvm::make_scope_exit(finishOutput);
  try {
    handleInterrupts();
    int Code = runCommandLine({Argv + 1, Argv + Argc});
    if ((std::fflush(stdout) != 0 || std::ferror(stdout)) && !readerHasLeft())
      throw Failure("cannot write the answer: {}", strerror(errno));
    return Code;
  } catch (const InputError &Error) {
    note("error: {}", Error.what());
    return 2;
  } catch (const std::bad_alloc &) {
    note("error: out of memory; free some, or raise this shell's ulimit -v");
    return 1;
  } catch (const std::exception &Error) {
    note("error: {}", Error.what());
    return 1;
  }
}
