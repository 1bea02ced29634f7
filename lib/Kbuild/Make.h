// Runs the kernel's own build system in a directory that belongs to kreach.
#pragma once

#include "Toolchain.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Process.h"

namespace kreach {

/// Under this make, a kernel C file is not compiled: only its .cmd file is
/// written. Host tools, offsets and the vDSO are built, as headers come of
/// them.
class RecordingMake {
public:
  RecordingMake(const fs::path &Source, const fs::path &StateDirectory,
                MakeVariables Variables, unsigned Jobs,
                const TreeOverlay &Overlay = {});

  /// Goes on past errors, except for a full disk.
  ProcessResult attempt(const std::vector<std::string> &Arguments) const;
  /// Throws Failure with make's last words; \p Purpose completes "cannot ...".
  void run(const std::vector<std::string> &Arguments,
           std::string_view Purpose) const;

  static fs::path objectRoot(const fs::path &StateDirectory) {
    return StateDirectory / "obj";
  }
  static fs::path mirrorRoot(const fs::path &StateDirectory) {
    return StateDirectory / "src";
  }
  /// Collects the names of the makefiles and the prerequisites of what is made.
  static fs::path inputLog(const fs::path &StateDirectory) {
    return StateDirectory / "inputs.log";
  }

private:
  fs::path Source, State;
  MakeVariables Variables;
  unsigned Jobs;
};

} // namespace kreach
