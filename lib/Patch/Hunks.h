// One file's hunks, laid on its text.
#pragma once

#include "kreach/Patch/Patch.h"

namespace kreach {

/// How well hunks fitted.
struct HunkFit {
  /// Why one did not; empty if all did.
  std::string Misfit;
  size_t Hunks = 0, Lines = 0, Displacement = 0;
  /// The hunks that match only if spacing is ignored.
  size_t Respaced = 0;
  /// Those that have moved into another function than their header names.
  size_t Astray = 0;

  void operator+=(const HunkFit &More);
  /// Code repeats itself, so a patch may fit both ways. The way that moves its
  /// hunks least is right, and of equals the one that matched more text.
  auto merit() const {
    return std::tuple(Misfit.empty(), Hunks, -int64_t(Displacement), Lines,
                      -int64_t(Respaced));
  }
};

/// Adds to \p Fit. The result means nothing if that then has a Misfit.
std::string applyHunks(std::string_view Text, const FileDiff &File,
                       bool Reverse, HunkFit &Fit);

} // namespace kreach
