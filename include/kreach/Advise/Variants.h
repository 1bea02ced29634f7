// Other code that lacks the check, lock, release or call that a fix adds, or
// that is much like the code that it rewrites. The text gives the candidates,
// so the fix need not apply to this tree. In built code, the control flow then
// decides. A match is a lead.
#pragma once

#include "kreach/Advise/TreeFunctions.h"
#include "kreach/Patch/Patch.h"

namespace kreach {

/// Later hunks are not searched for.
constexpr size_t MaxFixHunks = 40;

struct Variant {
  CodePlace Place;
  /// The line that is most like the fixed code.
  unsigned Line = 0;
  /// From 0 to 100.
  double Score = 0;
  Status State = Status::NotBuilt;
  /// If not, only the function's text was compared.
  bool IsFromFlow = false;
  /// The fixed function that it resembles.
  std::string Like;
  std::vector<std::string> Reasons;
};

/// How many hunks change C code that was there before.
size_t searchableHunks(std::span<const FileDiff> Fix);

/// Best first, one for each function, reachable or not.
std::vector<Variant> findVariants(TreeFunctions &Tree,
                                  std::span<const FileDiff> Fix);

/// Throws InputError if the hunks are far longer than those of any fix.
void checkFixSize(const std::vector<Patch> &Series);

/// For a prompt: the hunks under their files' names.
std::string diffText(std::span<const FileDiff> Files);

} // namespace kreach
