// Who may update an index, and when: its lock, its options and its freshness.
#include "kreach/Indexer/Indexer.h"
#include "FactsCache.h"
#include "IndexRun.h"
#include "RememberedOptions.h"
#include "kreach/Support/Console.h"

namespace kreach {
namespace {

/// Leaves nothing behind in a directory that turned out to be no kernel.
void removeIfUnused(const IndexLayout &Layout) {
  for (const fs::path &File : fs::directory_iterator(Layout.Directory))
    if (File != Layout.lock() && File.filename() != ".gitignore")
      return;
  std::error_code Ignored;
  fs::remove_all(Layout.Directory, Ignored);
}

/// What a killed run was writing. Only the lock's holder may remove it.
void removePartialFiles(const IndexLayout &Layout) {
  for (const fs::path &Directory :
       {Layout.Directory, Layout.units(), Layout.packs()})
    for (const fs::path &File : entriesOf(Directory))
      if (File.extension() == ".partial")
        fs::remove(File);
}

std::optional<FileLock> tryLock(const IndexLayout &Layout) {
  try {
    makeIgnoredDirectory(Layout.Directory);
    return FileLock::tryAcquire(Layout.lock());
  } catch (const Failure &Error) {
    throw Failure("{} (--index DIR)", Error.what());
  }
}

IndexReport indexWithLock(const IndexLayout &Layout,
                          const IndexOptions &Options) {
  removePartialFiles(Layout);
  if (Options.Forget)
    for (const fs::path &File : entriesOf(Layout.kbuild()))
      // A config that came by a pipe has just been copied there.
      if (File.filename() != Options.Scope.Kconfig)
        fs::remove_all(File);
  std::optional<std::string> Earlier = tryReadFile(Layout.options(), 16 * MiB);
  if (std::string Text = encodeOptions(Layout, Options); Text != Earlier)
    writeFile(Layout.options(), Text, Durability::Cache);

  // Each failure removes one damaged file from the cache.
  for (int Attempts = 3;; --Attempts) {
    try {
      return runIndexer(Layout, Options);
    } catch (const DamagedFile &Error) {
      if (!Attempts)
        throw Failure("{}; run `kreach index --rebuild`", Error.what());
      warn("{}; parsing that part again", Error.what());
    } catch (const InputError &) {
      // Options that were refused are not kept.
      if (Earlier)
        writeFile(Layout.options(), *Earlier, Durability::Cache);
      else
        fs::remove(Layout.options());
      throw;
    }
  }
}

/// Null, with the reason in \p Why, if the index is stale, damaged or
/// unfinished.
std::unique_ptr<Index> openIfCurrent(const IndexLayout &Layout,
                                     std::string &Why) {
  try {
    auto Kernel = std::make_unique<Index>(Layout);
    Why = Kernel->staleness();
    return Why.empty() ? std::move(Kernel) : nullptr;
  } catch (const Failure &) {
    if (!fs::exists(Layout.options()))
      throw;
    Why = "the index is unfinished, damaged or from another version of kreach";
    return nullptr;
  }
}

void update(const IndexLayout &Layout, std::string &Why) {
  std::optional<FileLock> Lock = tryLock(Layout);
  if (!Lock) {
    note("waiting for the kreach that is indexing into {}",
         Layout.Directory.string());
    Lock = FileLock::acquire(Layout.lock());
  }
  if (openIfCurrent(Layout, Why))
    return;
  std::optional<IndexOptions> Options = rememberedOptions(Layout);
  if (!Options)
    throw Failure("its options are lost; run `kreach index`");
  note("{}; updating it", Why);
  Options->Refresh = true;
  indexWithLock(Layout, *Options);
}

} // namespace

IndexReport buildIndex(const IndexLayout &Layout, const IndexOptions &Options) {
  if (!fs::exists(Options.Scope.Path))
    throw InputError(
        "{} does not exist; give a kernel source tree or build directory",
        Options.Scope.Path.string());
  bool IsNew = !isThere(Layout.Directory);
  std::optional<FileLock> Lock = tryLock(Layout);
  if (!Lock)
    throw Failure("another kreach is indexing into {}; wait for it to finish, "
                  "or use another --index",
                  Layout.Directory.string());
  try {
    return indexWithLock(Layout, Options);
  } catch (const InputError &) {
    if (IsNew)
      removeIfUnused(Layout);
    throw;
  }
}

void ensureIndex(const IndexLayout &Layout, const fs::path &Build) {
  if (isThere(Layout.options()) || isThere(Layout.index()))
    return;
  IndexOptions Options{{fs::weakly_canonical(fs::absolute(Build))}};
  note("indexing {} first", Options.Scope.Path.string());
  buildIndex(Layout, Options);
}

std::unique_ptr<Index> openCurrentIndex(const IndexLayout &Layout) {
  // A file may be saved again while the index is updated.
  for (int Updates = 3;; --Updates) {
    std::string Why;
    if (std::unique_ptr<Index> Kernel = openIfCurrent(Layout, Why))
      return Kernel;
    try {
      if (!Updates)
        throw Failure("the tree keeps changing; wait until it is at rest");
      update(Layout, Why);
    } catch (const Failure &Error) {
      throw Failure("{}, and it cannot be updated: {}", Why, Error.what());
    }
  }
}

void refuseOtherBuild(const IndexLayout &Layout, const fs::path &Build) {
  std::optional<IndexOptions> Options = rememberedOptions(Layout);
  fs::path Asked =
      IndexScope{fs::weakly_canonical(fs::absolute(Build))}.directory();
  if (!Options || !isBuild(Build) || Asked == Options->Scope.directory() ||
      Layout.Directory == IndexLayout::of(Build, {}).Directory)
    return;
  // A build directory links to its source.
  if (isSameFile(Asked, Options->Scope.directory() / "source"))
    return;
  throw InputError("{} is the index of {}, not of {}; leave out -C, or run "
                   "`kreach index` for that build",
                   Layout.Directory.string(), Options->Scope.Path.string(),
                   Asked.string());
}

} // namespace kreach
