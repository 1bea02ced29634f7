// From whatever the user has (a compilation database, a built or configured
// directory, a bare tree) to commands that Clang can parse.
#pragma once

#include "kreach/Support/Files.h"
#include <vector>

namespace kreach {

struct CompileCommand {
  /// Relative to the source root; a generated file, to the object root.
  std::string File;
  /// Absolute: where the command runs.
  fs::path Directory;
  /// For Clang's driver, from "clang" to the file's path. Nothing in it writes
  /// a file, loads a plugin or is known to GCC alone.
  std::vector<std::string> Arguments;
  /// The loadable module that holds the file; empty if it is built in.
  std::string Module;
};

struct KernelBuild {
  /// Absolute, with symbolic links resolved.
  fs::path SourceRoot;
  /// Holds the generated headers: the user's build directory, or kreach's own.
  fs::path ObjectRoot;
  /// The .config in force; empty if there is none.
  fs::path ConfigFile;
  /// The directory under arch/, such as "x86".
  std::string Arch;
  /// Such as "6.12.122"; empty if unknown.
  std::string Version;
  /// The kernel's own C files, each once, sorted by File. Host tools, the vDSO
  /// and boot stubs are left out.
  std::vector<CompileCommand> Commands;
  /// Absolute: the directories of modules whose source is outside both roots.
  std::vector<fs::path> ModuleRoots;
  /// The build's Rust files, which kreach cannot read. Named as File is.
  std::vector<std::string> RustFiles;
  /// Absolute and sorted: each file whose change, appearance or removal could
  /// change the commands or the generated headers. Some do not exist.
  std::vector<std::string> Inputs;
};

struct BuildRequest {
  /// A directory, or a compile_commands.json.
  fs::path Path;
  /// The only place that is written to. What is derived is kept there, and is
  /// derived again only when it is out of date.
  fs::path StateDirectory;
  /// A make target or a file; empty unless the user chose one.
  std::string Kconfig;
  unsigned Jobs = 1;
  /// Each is "OLD=NEW": the build's records name OLD for what is now at NEW.
  std::vector<std::string> PathMaps;
  /// Set by commands that only bring an index up to date. ARCH and its like are
  /// then the remembered ones, whatever the environment says.
  bool Refresh = false;
};

/// The value of --kconfig in a form that a later run can use: a file's absolute
/// path or, for a pipe, the name of a copy that is made in \p StateDirectory.
std::string keepKconfig(const std::string &Given,
                        const fs::path &StateDirectory);

KernelBuild loadKernelBuild(const BuildRequest &Request);

} // namespace kreach
