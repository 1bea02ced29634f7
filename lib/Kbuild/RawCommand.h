// Compiler commands as a build ran them, and the two places that record them.
#pragma once

#include "kreach/Support/Files.h"
#include <functional>
#include <vector>

namespace kreach {

struct RawCommand {
  /// Both absolute.
  fs::path Directory, Source;
  std::vector<std::string> Words;
};

/// The words of the first simple command in \p Line, as a POSIX shell would
/// split them. Nothing is expanded.
std::vector<std::string> splitShellWords(std::string_view Line);

/// The C files of a compile_commands.json. A relative "directory" starts at
/// the database's own.
std::vector<RawCommand> readDatabase(const fs::path &Path);

/// Calls \p Visit with each ".NAME.cmd" that kbuild left below \p Root.
void forEachCmdFile(const fs::path &Root,
                    const std::function<void(const fs::path &)> &Visit);

/// The C files that kbuild compiled in \p Root. If the kernel was linked,
/// leftovers from earlier configs are dropped.
std::vector<RawCommand> readCmdFiles(const fs::path &Root);

/// The words of the file's dependency list, for a .cmd file that has one.
std::vector<std::string> readCmdDependencies(const fs::path &Path);

/// These never throw: what cannot be examined does not exist.
bool isFile(const fs::path &Path);
bool isDirectory(const fs::path &Path);

} // namespace kreach
