// The signals that claim a bug, in the order in which they are worth reading.
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Index/Index.h"
#include "kreach/Index/Scope.h"

namespace kreach {

/// What tells one warning from another in any version of the tree. It has no
/// line number, so it holds when lines move, and it ends when the line itself
/// is changed.
struct WarningKey {
  std::string Detector, File, Function;
  /// The line of source, with each run of spacing as one space.
  std::string Code;
  /// 2 for the second such line in the function, and so on.
  unsigned Occurrence = 1;

  /// Twelve hexadecimal digits.
  std::string id() const;
  auto operator<=>(const WarningKey &) const = default;
};

struct Warning {
  Signal Hit;
  WarningKey Key;
  /// From 0 to 1: how exposed the function is, times the detector's precision.
  double Priority = 0;
  /// Why the user has dismissed it; empty if they have not.
  std::string Dismissed;
};

struct WarningQuery {
  PathScope Part;
  /// Empty for all.
  std::vector<std::string> Detectors;
  /// Only this function's, unless it is None.
  FunctionId In = None;
};

/// Best first. Throws InputError for a detector that gives no warnings.
std::vector<Warning> findWarnings(const Index &Kernel,
                                  const WarningQuery &Query = {});

/// Removes those that \p Earlier has too. A function that has moved to another
/// file keeps its warnings.
void keepNew(std::vector<Warning> &Found, std::span<const WarningKey> Earlier);

} // namespace kreach
