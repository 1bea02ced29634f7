// What one build does with each file of its tree.
#pragma once

#include "kreach/Cve/Assessment.h"
#include <llvm/ADT/StringMap.h>
#include <llvm/ADT/StringSet.h>
#include <set>

namespace kreach {

/// Documentation, and the programs under tools/.
bool isOutsideKernel(std::string_view Path);

class BuildFiles {
public:
  explicit BuildFiles(const Index &Kernel);

  /// A C file is left out only if the index lacks it and the makefiles, read
  /// for this config, agree.
  const CveFile &operator[](const std::string &Path);
  /// Whether the compiler reads it.
  bool isCompiled(std::string_view Path) const { return Read.contains(Path); }
  bool isInTree(std::string_view Path) const;
  /// For code whose condition does not hold. It is Unclear if that may be only
  /// because Kconfig turned off an option that the user's kernel has.
  CveFile leftOut(const std::string &Path, const ConfigCondition &Needed) const;

private:
  CveFile classify(const std::string &Path) const;

  const Index &Kernel;
  llvm::StringSet<> Read;
  /// The directories under arch/ that the build takes anything from.
  llvm::StringSet<> Architectures;
  std::set<std::string> TurnedOff;
  llvm::StringMap<CveFile> Known;
};

} // namespace kreach
