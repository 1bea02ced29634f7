// The measures that keep attackers from a function, each checked by searching
// again with its own text applied.
#pragma once

#include "kreach/Index/Queries.h"
#include "kreach/Reach/Trial.h"
#include "kreach/Support/Styled.h"

namespace kreach {

struct Measure {
  /// "sysctl", "modprobe", "seccomp", "file_mode", "boot_parameter" or
  /// "config".
  std::string Kind;
  std::string Title;
  /// Where Text is to be pasted.
  std::string Where, Text;
  bool NeedsReboot = false;
  /// What it does not do, a sentence each.
  std::vector<std::string> Notes;

  Trial Result;
  /// The attackers that now need more than before of root, or have no path.
  std::vector<Attacker> Stops;
  /// The bug may lie in other functions too, and it leaves one of those open.
  bool LeavesOthers = false;
};

struct Mitigation {
  ReachAnswer Reached;
  /// As things stand.
  std::vector<Trial::Way> Ways;
  /// Those that stop every attacker come first, and of those the ones that need
  /// no reboot and turn off least.
  std::vector<Measure> Measures;
  std::vector<std::string> Notes;

  bool isClosedBy(const Measure &One) const {
    return One.Stops.size() == Ways.size() && !One.LeavesOthers;
  }
};

/// Without \p As, the attackers are an unprivileged user and the network. If
/// neither gets there, they are the other actors.
Mitigation mitigate(const Index &Kernel, const FunctionRef &Subject,
                    std::optional<Attacker> As);

/// "kreach.mitigate/1".
Json mitigationJson(const Index &Kernel, const Mitigation &Answer);

struct TextPart {
  Styled Text;
  /// Its lines must not be broken.
  bool IsToPaste = false;
};
std::vector<TextPart> mitigationText(const Index &Kernel,
                                     const Mitigation &Answer);

} // namespace kreach
