// From a log as a machine or a mail left it, to the lines that the kernel
// wrote.
#pragma once

#include <functional>
#include <string>

namespace kreach {

struct LogLine {
  std::string Text;
  /// The task ("T700") or CPU ("C1") that printed it; empty if the log does not
  /// say.
  std::string Caller;
  /// In the file, from 1.
  unsigned Number = 0;
};

/// Visits the lines without prefixes and colours. pstore's parts are put in
/// order, doubled lines come once, and wrapped frames are joined again.
void forEachLogLine(std::string_view Log,
                    const std::function<void(const LogLine &)> &Visit);

} // namespace kreach
