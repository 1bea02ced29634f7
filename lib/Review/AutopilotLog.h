// The files under autopilot/ that tell what a run is doing and has done.
#pragma once

#include "kreach/Review/Autopilot.h"
#include "kreach/Review/GitState.h"

namespace kreach {

class AutopilotLog {
public:
  /// Takes the lock that keeps a second autopilot out.
  explicit AutopilotLog(const Session &Home);

  static bool saysRunning(const Session &Home);
  /// Turns "stage=running" into "stage=interrupted".
  static void markInterrupted(const Session &Home);
  /// Does so if no autopilot is alive.
  static void clearIfDead(const Session &Home);

  void start(const GitState &Git);
  /// To standard error and AUTOPILOT_PROGRESS.txt.
  void say(const std::string &Line) const;
  void writeStatus(std::string_view Stage, const AutopilotSummary &SoFar,
                   const std::vector<Task> &Running) const;

  /// Keeps the prompt, and returns the run's number.
  unsigned beginRun(const std::string &Prompt);
  /// Keeps the run's output, and returns its trajectory's relative path.
  std::string endRun(unsigned Number, const Task &Asked,
                     const RunResult &Result) const;

private:
  const Session &Home;
  fs::path Directory;
  std::optional<FileLock> Lock;
  std::string StartedAt;
  unsigned LastRun = 0;
};

} // namespace kreach
