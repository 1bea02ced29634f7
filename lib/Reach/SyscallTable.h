// An architecture's syscall table: "5 common fstat sys_newfstat [compat_...]".
#pragma once

#include <map>
#include <string>
#include <vector>

namespace kreach {

/// The name that userspace has for each entry function.
using SyscallNames = std::map<std::string, std::string, std::less<>>;

/// Of the rows for \p Abis. \p Compat takes a row's compat function, if any.
SyscallNames parseSyscallTable(std::string_view Text,
                               const std::vector<std::string> &Abis,
                               bool Compat);

} // namespace kreach
