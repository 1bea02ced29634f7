// The entry points that a sentence names.
#pragma once

#include "kreach/Index/Index.h"

namespace kreach {

/// The first few names and kinds of entries in \p Text. In "the TUNSETIFF
/// ioctl" only the command counts, and in "sendmsg with TCP_REPAIR set" only
/// the syscall.
std::vector<std::string> entriesNamedIn(const std::string &Text,
                                        const Index &Kernel);

/// False if \p Name may be mere English, as in "whoever can open the device".
bool isMeantAsName(const std::string &Name, const std::string &Text);

} // namespace kreach
