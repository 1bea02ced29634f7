// What the user's own build recorded, and whether that still describes it.
#pragma once

#include "RawCommand.h"
#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

/// Commands whose paths hold on this machine.
struct RecordedBuild {
  std::vector<RawCommand> Commands;
  /// The kernel's, with symbolic links resolved.
  fs::path SourceRoot, ObjectRoot;
  /// The commands are all for a module outside the kernel's own build.
  bool IsExternalModule = false;
  /// The .cmd and response files.
  std::vector<std::string> Inputs;
  /// As Relocation::Moves.
  std::vector<std::string> Moves;
};

/// \p Commands, which are not empty, were read from the directory \p Here.
/// \p Kernel is the user's word on what a module was built against, or empty.
RecordedBuild locateBuild(std::vector<RawCommand> Commands,
                          const fs::path &Here,
                          const std::vector<std::string> &PathMaps,
                          const fs::path &Kernel);

/// The files whose existence and age say how far the build in \p Directory got.
std::vector<std::string> milestonesOf(const fs::path &Directory);

/// Why the build in \p Directory lacks objects, as a clause; empty if it has
/// its image and its modules.
std::string whyUnfinished(const fs::path &Directory);

/// Names a config, makefile or Kconfig file that changed after \p Database was
/// written or, if that is empty, after \p Build was linked. The result is a
/// clause, or empty. Adds the files that it checks to the build's Inputs.
std::string whyOutdated(KernelBuild &Build, const fs::path &Database);

} // namespace kreach
