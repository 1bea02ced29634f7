// Results go to stdout, everything else to stderr. All of it passes through
// printable(), so quoted source and mail cannot steer the terminal.
#pragma once

#include <chrono>
#include <fmt/core.h>
#include <string>

namespace kreach {

void writeOut(std::string_view Text);
void writeErr(std::string_view Text);

/// One line of a result.
template <typename... Args>
void printLine(fmt::format_string<Args...> Format, Args &&...Values) {
  writeOut(fmt::format(Format, std::forward<Args>(Values)...) + '\n');
}

template <typename... Args>
void note(fmt::format_string<Args...> Format, Args &&...Values) {
  writeErr("kreach: " + fmt::format(Format, std::forward<Args>(Values)...) +
           '\n');
}

template <typename... Args>
void warn(fmt::format_string<Args...> Format, Args &&...Values) {
  note("warning: {}", fmt::format(Format, std::forward<Args>(Values)...));
}

bool stdoutIsTerminal();

/// "45s", "3m10s", "1h02m".
std::string formatDuration(double Seconds);

/// A count with the time left: redrawn in place on a terminal, and a line now
/// and then in a log.
class Progress {
public:
  Progress(std::string Label, size_t Total);
  Progress(const Progress &) = delete;
  Progress &operator=(const Progress &) = delete;
  ~Progress();

  void advance();

private:
  using Clock = std::chrono::steady_clock;
  std::string Label;
  size_t Total, Done = 0;
  Clock::time_point Start = Clock::now(), LastShown = Start;
};

} // namespace kreach
