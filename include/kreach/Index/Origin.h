// Where an index is kept, and the one record of all that it depends on. Paths
// and times are kept apart from the index proper, whose bytes depend on the
// kernel's text alone.
#pragma once

#include "kreach/Index/Stamps.h"
#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

/// True for the top of a kernel's source or build tree, a directory with a
/// compile_commands.json, and such a file itself.
bool isBuild(const fs::path &Path);

struct IndexLayout {
  fs::path Directory;

  /// \p Chosen if it is not empty, else .kreach in the build directory.
  static IndexLayout of(const fs::path &Build, const fs::path &Chosen);

  fs::path index() const { return Directory / "index"; }
  fs::path origin() const { return Directory / "origin"; }
  fs::path options() const { return Directory / "options.json"; }
  fs::path lock() const { return Directory / "lock"; }
  fs::path kbuild() const { return Directory / "kbuild"; }
  fs::path conditions() const { return Directory / "conditions"; }
  fs::path units() const { return Directory / "facts/units"; }
  fs::path packs() const { return Directory / "facts/shared"; }
};

/// What the user asked to have indexed.
struct IndexScope {
  fs::path Path;
  std::string Kconfig;
  /// Directories or files; empty for all.
  std::vector<std::string> Only;
  /// The user's additions to the kernel model.
  std::vector<std::string> Models;
  /// See BuildRequest.
  std::vector<std::string> PathMaps;

  /// Path, or the directory of the database that it names.
  fs::path directory() const;
  /// If the index that was made in \p From has been copied or moved to \p To
  /// along with its build, this becomes the scope of that copy.
  void followCopy(const fs::path &From, const fs::path &To);
};

struct Origin {
  IndexScope Scope;
  /// Without its Commands and Inputs; see loadBuild.
  KernelBuild Build;
  /// The C files of the build, those outside Scope.Only included.
  size_t FilesInBuild = 0;
  /// Covers the contents of all that the index was linked from.
  uint64_t Fingerprint = 0;
  /// Of the index that this describes. A kill may come between writing the two.
  uint64_t IndexChecksum = 0;

  static Origin read(const IndexLayout &Layout);
  /// \p Units has a hash of the text that each linked unit was parsed from.
  void write(const IndexLayout &Layout, std::vector<FileStamp> Inputs,
             const std::vector<uint64_t> &Units) const;
  static std::vector<uint64_t> readUnits(const IndexLayout &Layout);
  /// What has changed since: files that were edited, removed or added, kreach
  /// itself, or the place of the tree.
  static std::vector<std::string> changedInputs(const IndexLayout &Layout);

  /// The build with its commands, as it is now.
  KernelBuild loadBuild(const IndexLayout &Layout) const;
};

} // namespace kreach
