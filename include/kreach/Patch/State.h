// Whether a tree has a change, by the text of its files.
#pragma once

#include "kreach/Patch/Patch.h"
#include "kreach/Support/VisibleTree.h"

namespace kreach {

enum class PatchState : uint8_t {
  Missing, ///< It applies.
  Applied, ///< It applies in reverse.
  Differs, ///< It fits neither way.
};

/// "missing", "applied" or "differs".
std::string_view nameOf(PatchState State);

struct PatchFit {
  PatchState State = PatchState::Differs;
  /// False for Differs, and where the match may be chance: the patch fits both
  /// ways, fits only in another function than its header names, or has a part
  /// with no text to compare.
  bool IsCertain = false;

  bool isSurely(PatchState Wanted) const {
    return IsCertain && State == Wanted;
  }
};

/// The state of the series as a whole. Hunks are matched as applySeries does.
PatchFit fitOf(std::vector<Patch> Series, const VisibleTree &Tree);

} // namespace kreach
