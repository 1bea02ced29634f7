#include "Pager.h"
#include "kreach/Support/Process.h"
#include "kreach/Support/Text.h"
#include <csignal>
#include <mutex>
#include <unistd.h>

namespace kreach {
namespace {

std::FILE *PagerInput;
bool PagerHasErrors;

} // namespace

std::string chosenPager() {
  const char *Chosen = std::getenv("KREACH_PAGER");
  Chosen = Chosen ? Chosen : std::getenv("PAGER");
  std::string_view Command = trim(Chosen ? Chosen : "less"),
                   Program = Command.substr(0, Command.find(' '));
  // The answer would be lost in a pager that cannot start.
  bool OnlyShellKnows = Program.find_first_of("=$~'\"\\(;|<>") != Program.npos;
  return Command != "cat" && (OnlyShellKnows || findProgram(Program))
             ? std::string(Command)
             : "";
}

void startPager(const std::string &Command) {
  // The settings are git's. Ctrl-C is the pager's to handle, so the shell
  // around it must not die of it.
  std::string Script =
      R"(trap : INT; export LESS="${LESS-FRX}" LV="${LV--c}"; )" + Command;
  std::fflush(stdout);
  PagerInput = popen(Script.c_str(), "we");
  if (!PagerInput)
    return;
  dup2(fileno(PagerInput), STDOUT_FILENO);
  PagerHasErrors = isatty(STDERR_FILENO);
  if (PagerHasErrors)
    dup2(fileno(PagerInput), STDERR_FILENO);
  // The user's shell must not take the terminal back from under the pager.
  static const OnInterrupt Waiting(waitForPager);
}

void waitForPager() {
  static std::once_flag Once;
  if (PagerInput)
    std::call_once(Once, [] {
      std::signal(SIGINT, SIG_IGN);
      close(STDOUT_FILENO);
      if (PagerHasErrors)
        close(STDERR_FILENO);
      pclose(PagerInput);
    });
}

} // namespace kreach
