// How one machine differs from the kernel's defaults, as its own configuration
// files say. These are only read: no command in them is ever run.
#pragma once

#include "kreach/Policy/ModprobeRules.h"
#include "kreach/Policy/SeccompFilter.h"
#include "kreach/Policy/Sysctls.h"
#include <map>

namespace kreach {

/// What the user names. Each of the first two is a file or a directory.
struct PolicyFiles {
  std::vector<std::string> Sysctl, Modprobe;
  std::string Seccomp, CommandLine;

  bool empty() const {
    return Sysctl.empty() && Modprobe.empty() && Seccomp.empty() &&
           CommandLine.empty();
  }
};

struct Policy {
  /// Throws InputError, with the file and the line, for what is malformed.
  static Policy read(const PolicyFiles &Files);

  /// Takes the boot parameters that set a sysctl or keep code from running.
  void readCommandLine(std::string_view Text, const std::string &File);

  Sysctls Settings;
  ModprobeRules Modules;
  /// A syscall must pass them all.
  std::vector<SeccompFilter> Filters;
  /// By name, the init functions that the kernel is told to skip.
  std::map<std::string, PolicyLine, std::less<>> SkippedInitcalls;
  /// By path, the device nodes that only root may open.
  std::map<std::string, PolicyLine, std::less<>> ClosedNodes;
};

} // namespace kreach
