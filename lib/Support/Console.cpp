#include "kreach/Support/Console.h"
#include "kreach/Support/Text.h"
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

namespace kreach {
namespace {

std::atomic<bool> ProgressOnScreen;

void eraseProgress() {
  if (ProgressOnScreen.exchange(false))
    std::fputs("\r\033[K", stderr);
}

bool takesEscapes() {
  const char *NoColor = std::getenv("NO_COLOR"),
             *Terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) && !(NoColor && *NoColor) &&
         !(Terminal && Terminal == std::string_view("dumb"));
}

} // namespace

void writeOut(std::string_view Text) {
  std::string Safe = printable(Text);
  std::fwrite(Safe.data(), 1, Safe.size(), stdout);
}

void writeErr(std::string_view Text) {
  eraseProgress();
  std::string Safe = printable(Text);
  std::fwrite(Safe.data(), 1, Safe.size(), stderr);
}

bool stdoutIsTerminal() { return isatty(STDOUT_FILENO); }

std::string formatDuration(double Seconds) {
  auto Whole = long(Seconds);
  if (Whole < 60)
    return fmt::format("{}s", Whole);
  if (Whole < 3600)
    return fmt::format("{}m{:02}s", Whole / 60, Whole % 60);
  return fmt::format("{}h{:02}m", Whole / 3600, Whole / 60 % 60);
}

Progress::Progress(std::string Label, size_t Total)
    : Label(std::move(Label)), Total(Total) {}

Progress::~Progress() { eraseProgress(); }

void Progress::advance() {
  using namespace std::chrono_literals;
  ++Done;
  static const bool OnTerminal = takesEscapes();
  Clock::time_point Now = Clock::now();
  if (Done > Total || Now - LastShown < (OnTerminal ? 100ms : 20000ms))
    return;
  LastShown = Now;
  double Each = std::chrono::duration<double>(Now - Start).count() / Done;
  writeErr(fmt::format("kreach: {} {}/{}, about {} left{}", Label, Done, Total,
                       formatDuration(Each * (Total - Done)),
                       OnTerminal ? "" : "\n"));
  ProgressOnScreen = OnTerminal;
}

} // namespace kreach
