// Single lines of a crash report, and the files that they blame.
#pragma once

#include "kreach/Crash/CrashReport.h"
#include <span>

namespace kreach {

/// The lines of \p Text without timestamps, syslog and quote prefixes, and with
/// frames that a mail client wrapped joined again.
std::vector<std::string> reportLines(std::string_view Text);

/// The frame that a line ends with. Frames that the unwinder doubts are none.
std::optional<Frame> parseFrame(std::string_view Line);

/// The first file that is not machinery or, as syzbot prefers, a later one in a
/// directory below it: fs/ext4/inode.c rather than fs/buffer.c.
std::string guiltyFileOf(std::span<const std::string> Lines);

} // namespace kreach
