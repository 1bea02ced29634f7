#pragma once

#include <string>
#include <vector>

namespace kreach {

/// Line numbers, from 1, in order.
struct ChangedLines {
  std::vector<unsigned> Removed, Added;

  /// Where a line of the old text is in the new. For a removed line, that is
  /// the line which took its place, or else the next.
  unsigned toNew(unsigned Line) const;
  unsigned toOld(unsigned Line) const;
};

ChangedLines changedLines(std::string_view Before, std::string_view After);

/// The "@@" hunks that git makes of two texts.
std::string unifiedHunks(std::string_view Before, std::string_view After,
                         unsigned Context = 3);

} // namespace kreach
