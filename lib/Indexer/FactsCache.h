// A directory of facts: which are still true, and loading them for the linker.
#pragma once

#include "kreach/Facts/SourceHasher.h"
#include "kreach/Facts/TreeRoots.h"
#include "kreach/Index/Origin.h"
#include "kreach/Link/Linker.h"
#include "kreach/Support/Browse.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/DenseSet.h>
#include <map>
#include <set>

namespace kreach {

/// The same for a command wherever its tree lies.
uint64_t hashCommand(const CompileCommand &Command, const KernelBuild &Build);

class FactsCache {
public:
  /// Reads what the packs hold, and removes those that are damaged.
  FactsCache(const IndexLayout &Layout, const KernelBuild &Build);

  /// Where the facts of one command are kept.
  fs::path fileOf(const CompileCommand &Command) const;

  /// Takes in the packs that were written since.
  void rescan();
  std::vector<std::string> packs() const;

  /// The outline of the unit in this file, if it has no errors, its sources are
  /// unchanged and what it needs is there.
  std::optional<Facts> findCurrent(const fs::path &Unit);
  /// The same for each of many commands, on all cores.
  std::vector<std::optional<Facts>>
  findCurrent(const std::vector<const CompileCommand *> &Commands);
  /// Throws DamagedFile if no pack holds the item.
  fs::path packWith(uint64_t Key) const;
  /// Adds the names of the packs that \p Unit draws on.
  void listPacks(const Facts &Unit, std::set<std::string_view> &Names) const;
  /// The files behind these Inputs, as they were when they were checked. One
  /// that is no longer as it was parsed is outdated.
  std::vector<FileStamp> stampsOf(const llvm::DenseSet<uint64_t> &Inputs);

  /// Removes a file that proves damaged, and then throws DamagedFile.
  LinkInput load(const std::vector<const CompileCommand *> &Commands);

  /// Removes the facts of commands that the build no longer has, and the packs
  /// that no unit needs. Call it last.
  void removeUnused();

private:
  struct CheckedFile {
    FileStamp Stamp;
    std::optional<uint64_t> Fingerprint;
  };

  CheckedFile examine(const std::string &Path);
  bool holds(const std::optional<Facts> &Outline);
  const CheckedFile &check(const SourceFile &Source);
  bool areCurrent(const std::vector<uint64_t> &Inputs);
  bool areStored(const std::vector<uint64_t> &Keys) const;

  const IndexLayout &Layout;
  const KernelBuild &Build;
  TreeRoots Roots;
  SourceHasher Hasher;
  /// The keys in each pack, by its name.
  std::map<std::string, std::vector<uint64_t>> Packs;
  /// The name of a pack that holds each key.
  llvm::DenseMap<uint64_t, const std::string *> Stored;
  std::unordered_map<uint64_t, SourceFile> Sources;
  llvm::DenseMap<uint64_t, bool> IsCurrent;
  std::unordered_map<std::string, CheckedFile> Checked;
};

} // namespace kreach
