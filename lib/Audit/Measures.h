// From a lever to the text that an administrator pastes, and from that text to
// what it does.
#pragma once

#include "kreach/Audit/Mitigation.h"

namespace kreach {

struct Proposal {
  Measure Made;
  /// For a seccomp rule, the levers that it holds.
  std::vector<Lever> Syscalls;
  /// For a config option.
  std::vector<FunctionId> Unbuilt;
  /// For a file's mode.
  std::string Node;
  /// It forbids just what the one before it does.
  bool RepeatsLast = false;

  /// Reads the measure's text, as a policy file is read.
  Defence defence() const;
};

/// None if the lever's name could not be pasted safely.
std::vector<Proposal> proposalsFor(const Index &Kernel, const Lever &Pulled);
Proposal seccompProposal(const Index &Kernel, std::vector<Lever> Syscalls);

} // namespace kreach
