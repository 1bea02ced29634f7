// The facts on disk: which are still true, and loading them for the linker.
#pragma once

#include "kreach/Facts/ParseRequest.h"
#include "kreach/Facts/SourceHasher.h"
#include "kreach/Index/Origin.h"
#include "kreach/Link/Linker.h"
#include <unordered_set>

namespace kreach {

class FactsCache {
public:
  /// Reads what the packs hold, and removes those that are damaged.
  FactsCache(const IndexLayout &Layout, const KernelBuild &Build);

  /// Takes in the packs that were written since.
  void rescan();
  std::vector<KnownPack> packs();

  /// The unit's outline, if its sources are unchanged and what it needs is
  /// there.
  std::optional<Facts> findCurrent(const CompileCommand &Command);
  /// The files behind these Inputs, as they were when they were checked.
  std::vector<FileStamp> stampsOf(const std::unordered_set<uint64_t> &Inputs);

  /// Removes a file that proves damaged,
  /// and then throws DamagedFile.
  LinkInput load(const std::vector<const CompileCommand *> &Commands);

  /// Removes the facts of commands that the build no longer has, and the packs
  /// that no unit needs.
  void removeUnused();

private:
  struct Pack {
    std::vector<uint64_t> Keys, Inputs;
  };
  struct CheckedFile {
    FileStamp Stamp;
    std::optional<uint64_t> Fingerprint;
  };

  const CheckedFile &check(const std::string &Path);
  bool areCurrent(const std::vector<uint64_t> &Inputs);

  const IndexLayout &Layout;
  const KernelBuild &Build;
  SourceHasher Hasher;
  std::map<std::string, Pack> Packs;
  std::unordered_set<uint64_t> Stored;
  std::unordered_map<uint64_t, SourceFile> Sources;
  std::unordered_map<uint64_t, bool> IsCurrent;
  std::unordered_map<std::string, CheckedFile> Checked;
};

} // namespace kreach
