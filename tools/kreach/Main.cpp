#include "Command.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include <csignal>
#include <cstring>

int main(int Argc, char **Argv) {
  using namespace kreach;
  // Past a file size limit, fail the write and say so instead of dying.
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    int Code = runCommandLine({Argv + 1, Argv + Argc});
    if ((std::fflush(stdout) != 0 || std::ferror(stdout)) && errno != EPIPE)
      throw Failure("cannot write the answer: {}", strerror(errno));
    return Code;
  } catch (const InputError &Error) {
    note("error: {}", Error.what());
    return 2;
  } catch (const std::exception &Error) {
    note("error: {}", Error.what());
    return 1;
  }
}
