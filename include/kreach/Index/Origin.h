// Where an index is kept and what it was made from. Paths and times are kept
// apart from the index proper, whose bytes depend on the kernel's text alone.
#pragma once

#include "kreach/Kbuild/KernelBuild.h"

namespace kreach {

struct IndexLayout {
  fs::path Directory;

  /// \p Chosen if it is not empty, else .kreach in the build directory.
  static IndexLayout of(const fs::path &Build, const fs::path &Chosen);

  fs::path index() const { return Directory / "index"; }
  fs::path origin() const { return Directory / "origin"; }
  fs::path lock() const { return Directory / "lock"; }
  fs::path kbuild() const { return Directory / "kbuild"; }
  fs::path conditions() const { return Directory / "conditions"; }
  fs::path units() const { return Directory / "facts/units"; }
  fs::path packs() const { return Directory / "facts/shared"; }
  /// The cached facts of one command.
  fs::path factsOf(const CompileCommand &Command) const;
};

/// What the user asked to have indexed.
struct IndexScope {
  fs::path Path;
  std::string Kconfig;
  /// Directories or files; empty for all.
  std::vector<std::string> Only;
  /// The user's additions to the kernel model.
  std::vector<std::string> Models;
};

struct FileStamp {
  std::string Path;
  int64_t Modified = 0, Size = -1;

  /// Size is -1 if the file is missing.
  static FileStamp of(const std::string &Path);
  bool operator==(const FileStamp &) const = default;
};

struct Origin {
  IndexScope Scope;
  /// Without its Commands; see loadBuild.
  KernelBuild Build;
  /// The C files of the build, those outside Scope.Only included.
  size_t FilesInBuild = 0;
  /// Covers all that the index was linked from.
  uint64_t Fingerprint = 0;

  static Origin read(const IndexLayout &Layout);
  void write(const IndexLayout &Layout,
             const std::vector<FileStamp> &Inputs) const;
  /// The inputs that were changed or removed since.
  static std::vector<std::string> changedInputs(const IndexLayout &Layout);

  /// The build with its commands, as it is now.
  KernelBuild loadBuild(const IndexLayout &Layout) const;
};

} // namespace kreach
