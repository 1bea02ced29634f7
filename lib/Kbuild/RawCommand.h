// Compiler commands as a build ran them, and the two places that record them.
#pragma once

#include "kreach/Support/Browse.h"

namespace kreach {

struct RawCommand {
  /// Both absolute. The source is a C or Rust file.
  fs::path Directory, Source;
  std::vector<std::string> Words;
  /// The .cmd file that holds it, if one does.
  fs::path Record;

  bool has(std::string_view Word) const;
  /// The path of linux/kconfig.h, which kbuild forces into every file, as the
  /// command spells it; empty if it names none.
  std::string forcedHeader() const;
  /// The kernel's build directory, by the path to its generated headers.
  fs::path objectRoot() const;
};

constexpr std::string_view ForcedHeader = "include/linux/kconfig.h";

/// The words of the first simple command in \p Line, as a POSIX shell would
/// split them. Nothing is expanded.
std::vector<std::string> splitShellWords(std::string_view Line);

/// The entries of a compile_commands.json. A relative "directory" starts at the
/// database's own.
std::vector<RawCommand> readDatabase(const fs::path &Path);

/// Calls \p Visit with each ".NAME.cmd" that kbuild left below \p Root.
void forEachCmdFile(const fs::path &Root,
                    const std::function<void(const fs::path &)> &Visit);

/// The files that kbuild compiled in \p Root. Where it has listed what it
/// linked, leftovers from earlier configs are dropped.
std::vector<RawCommand> readCmdFiles(const fs::path &Root);

/// True if kbuild listed the modules in \p Root, and compiled each.
bool hasBuiltModules(const fs::path &Root);

/// The words of the file's dependency list, for a .cmd file that has one.
std::vector<std::string> readCmdDependencies(const fs::path &Path);

/// The Kconfig files that were read to configure \p ObjectRoot.
std::vector<std::string> readKconfigList(const fs::path &ObjectRoot);

bool isKernelSource(const fs::path &Directory);

/// Without "." and ".." or a final slash.
fs::path normalPath(const fs::path &Path);

/// From the top Makefile, such as "6.12.122"; empty if it gives none.
std::string versionOf(const fs::path &SourceRoot);

} // namespace kreach
