// Cuts a log into passages, each the lines of one report.
#pragma once

#include "Rules.h"

namespace kreach {

struct Passage {
  /// Null for a stack with no headline.
  const HeadlineRule *Rule = nullptr;
  /// With {access} and {function} still to be filled in.
  std::string Title;
  std::string Text;
  /// Its first line in the file, and its place among the log's passages.
  unsigned Line = 0;
  size_t Order = 0;
  /// Stray frames, or the panic that a report ended in: it counts only in a log
  /// that holds nothing else.
  bool IsLeftover = false;
};

/// Where tasks print at once, passages are visited as they end, not in Order.
void forEachPassage(std::string_view Log,
                    const std::function<void(Passage)> &Visit);

} // namespace kreach
