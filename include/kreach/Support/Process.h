// Child processes, started from an argument vector and never through a shell.
#pragma once

#include "kreach/Support/Files.h"
#include <chrono>
#include <map>
#include <sys/types.h>
#include <vector>

namespace kreach {

struct ProcessOptions {
  fs::path Directory;
  /// Changes to the inherited environment; no value unsets the variable.
  std::map<std::string, std::optional<std::string>> Environment;
  std::string Input;
  /// Zero waits for ever.
  std::chrono::milliseconds Timeout{0};
  /// For stdout and stderr together.
  size_t OutputLimit = 256 * MiB;
  /// Is given all of stdout so far, whenever more arrives and every 50 ms.
  /// False stops the program.
  std::function<bool(std::string_view Out)> Watch;
};

struct ProcessResult {
  enum class End : uint8_t { Exited, Signalled, TimedOut, Flooded, Stopped };
  End How = End::Exited;
  /// The exit code or the signal.
  int Code = 0;
  std::string Out, Err;

  bool succeeded() const { return How == End::Exited && Code == 0; }
  /// "exited with 2", "timed out".
  std::string describe() const;
};

/// A running program with pipes to it. It and all its descendants are killed on
/// destruction, and when the thread that started it ends, however that happens.
class Child {
public:
  /// Uses only the Directory and Environment of \p Options. Throws Failure if
  /// the program cannot be started.
  explicit Child(const std::vector<std::string> &Arguments,
                 const ProcessOptions &Options = {});
  Child(const Child &) = delete;
  Child &operator=(const Child &) = delete;
  ~Child() { stop(); }

  pid_t id() const { return Program; }
  bool hasEnded() const;
  /// Kills whatever is left, and says how the program ended.
  ProcessResult stop();

  Descriptor In, Out, Err;

private:
  pid_t Program = 0, Supervisor = 0;
  std::optional<OnInterrupt> Killing;
};

/// Runs a program to its end and leaves none of its descendants.
ProcessResult runProcess(const std::vector<std::string> &Arguments,
                         const ProcessOptions &Options = {});

/// Looks a name up in $PATH; a name with a slash is only checked.
std::optional<fs::path> findProgram(std::string_view Name);

} // namespace kreach
