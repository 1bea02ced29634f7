// What can be said against a draft from the code alone.
#pragma once

#include "kreach/Advise/Advice.h"
#include <set>

namespace kreach {

/// A function as the draft leaves it.
struct DraftedFunction {
  /// Its lines are those after the draft, and its Id that of the index.
  CodePlace Place;
  /// Without comments, indentation kept.
  std::vector<std::string> Lines;
  /// Positions in Lines.
  std::set<size_t> Added;
};

/// Something that a function takes and has to give back.
struct Holding {
  /// The lock or the pointer, as it is spelt.
  std::string Object;
  bool IsLock = false;
  /// Positions in the function's Lines. Released is the last release, or 0.
  size_t Taken = 0, Released = 0;
  /// The exits that still hold it.
  std::vector<size_t> Leaks;
  /// The draft adds the taking or a release.
  bool IsDrafted = false;
};

/// Reads control flow from indentation and labels, as kernel style allows.
std::vector<Holding> holdingsIn(const DraftedFunction &Function);

/// \p Diffs are the visibleDiffs of the draft.
std::vector<DraftFinding> checkDraft(Code &Tree, const Draft &Patch,
                                     const std::vector<FileDiff> &Diffs,
                                     std::span<const FixSite> Sites);

} // namespace kreach
