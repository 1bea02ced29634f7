#include "kreach/Support/Files.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <cstring>
#include <fcntl.h>
#include <llvm/Support/FileSystem.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace kreach {
namespace {

[[noreturn]] void failToWrite(const fs::path &Path, int Code) {
  bool Full = Code == ENOSPC || Code == EDQUOT || Code == EFBIG;
  throw Failure("cannot write {}: {}; {}", Path.string(), strerror(Code),
                Full ? "free some space and run the command again"
                     : "choose a place that you can write to");
}

/// Returns whether a new file there is to be private.
bool makeDirectories(const fs::path &Path, bool Private) {
  struct stat Status{};
  if (stat(Path.empty() ? "." : Path.c_str(), &Status) == 0)
    return Private || !(Status.st_mode & (S_IRWXG | S_IRWXO));
  if (errno != ENOENT || !Path.has_relative_path())
    failToWrite(Path, errno);
  Private = makeDirectories(Path.parent_path(), Private);
  if (mkdir(Path.c_str(), Private ? 0700 : 0777) != 0 && errno != EEXIST)
    failToWrite(Path, errno);
  return Private;
}

bool isOpenAt(const Descriptor &File, const fs::path &Path) {
  struct stat Open{}, Named{};
  return fstat(File.get(), &Open) == 0 && lstat(Path.c_str(), &Named) == 0 &&
         Open.st_dev == Named.st_dev && Open.st_ino == Named.st_ino;
}

/// A new file that is locked while it is open. If another writer has that name,
/// this waits for it; if a dead one had, its file is removed.
Descriptor createLocked(const fs::path &Path, mode_t Mode) {
  while (true) {
    Descriptor File(
        open(Path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, Mode));
    bool IsNew = bool(File);
    if (!IsNew && errno != EEXIST)
      return File;
    if (!IsNew)
      File = Descriptor(
          open(Path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!File && errno != ENOENT)
      return File;
    TEMP_FAILURE_RETRY(flock(File.get(), LOCK_EX));
    if (!isOpenAt(File, Path))
      continue;
    if (IsNew)
      return File;
    if (unlink(Path.c_str()) != 0)
      return Descriptor();
  }
}

bool writeAll(int File, std::string_view Bytes) {
  while (!Bytes.empty()) {
    ssize_t Count = write(File, Bytes.data(), Bytes.size());
    if (Count < 0 && errno != EINTR)
      return false;
    Bytes.remove_prefix(std::max<ssize_t>(Count, 0));
  }
  return true;
}

/// A rename would put a file in its place, which root may do even to /dev/null.
/// /dev/stdout is a link that can lead to a regular file.
void refuseDeviceOrPipe(const fs::path &Path) {
  if (std::error_code Ignored;
      fs::is_other(Path, Ignored) || Path.parent_path() == "/dev")
    throw InputError("cannot write {}: it is a device or a pipe; name a "
                     "regular file",
                     Path.string());
}

Descriptor lockFile(const fs::path &Path, int Operation) {
  bool Private = makeDirectories(Path.parent_path(), false);
  Descriptor File(
      open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, Private ? 0600 : 0666));
  if (!File)
    failToWrite(Path, errno);
  while (flock(File.get(), Operation) != 0) {
    if (errno == EWOULDBLOCK)
      return Descriptor();
    if (errno != EINTR)
      throw Failure("cannot lock {}: {}; use a local file system",
                    Path.string(), strerror(errno));
  }
  return File;
}

constexpr std::string_view ScratchPrefix = "kreach-scratch-";

/// Empty if the directory is gone, or in use by a living process.
Descriptor lockScratch(const fs::path &Path) {
  Descriptor Lock(
      open(Path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (flock(Lock.get(), LOCK_EX | LOCK_NB) != 0 || !isOpenAt(Lock, Path))
    Lock.close();
  return Lock;
}

void removeAbandonedScratch(const fs::path &Parent) {
  std::error_code Ignored;
  for (const fs::path &Path : fs::directory_iterator(Parent, Ignored))
    if (struct stat Status{};
        Path.filename().native().starts_with(ScratchPrefix) &&
        lstat(Path.c_str(), &Status) == 0 && Status.st_uid == geteuid())
      if (Descriptor Lock = lockScratch(Path))
        fs::remove_all(Path, Ignored);
}

} // namespace

struct ReplacingFile::State {
  fs::path Path;
  Durability How;
  // One name for each target, so that the next write clears what a killed one
  // left. It is short, because the target's name may be as long as names get.
  fs::path Partial =
      Path.parent_path() /
      fmt::format(".{:016x}.partial", hashBytes(Path.filename().native()));
  Descriptor File = Descriptor();
  OnInterrupt Removal{[this] { discard(); }};

  void discard() const {
    if (isOpenAt(File, Partial))
      unlink(Partial.c_str());
  }
};

ReplacingFile::ReplacingFile(const fs::path &Path, Durability How)
    : Self(new State{Path, How}) {
  refuseDeviceOrPipe(Path);
  bool Private = makeDirectories(Path.parent_path(), How == Durability::Synced);
  struct stat Old{};
  bool Replaces = stat(Path.c_str(), &Old) == 0;
  Self->File = createLocked(Self->Partial, Private || Replaces ? 0600 : 0666);
  if (!Self->File)
    failToWrite(Path, errno);
  // The old group's rights must not pass to another group.
  int File = Self->File.get();
  if (Replaces && fchown(File, Old.st_uid, Old.st_gid) != 0 &&
      fchown(File, -1, Old.st_gid) != 0)
    Old.st_mode &= ~S_IRWXG;
  if (Replaces)
    fchmod(File, Old.st_mode & ACCESSPERMS);
}

ReplacingFile::~ReplacingFile() { Self->discard(); }

void ReplacingFile::append(std::string_view Bytes) {
  if (!writeAll(Self->File.get(), Bytes))
    failToWrite(Self->Path, errno);
}

void ReplacingFile::commit() {
  if ((Self->How == Durability::Synced && fsync(Self->File.get()) != 0) ||
      rename(Self->Partial.c_str(), Self->Path.c_str()) != 0)
    failToWrite(Self->Path, errno);
}

void writeFile(const fs::path &Path, std::string_view Bytes, Durability How) {
  ReplacingFile File(Path, How);
  File.append(Bytes);
  File.commit();
}

void makePrivateDirectories(const fs::path &Path) {
  makeDirectories(Path, true);
}

void makeIgnoredDirectory(const fs::path &Path) {
  if (!isThere(Path / ".gitignore"))
    writeFile(Path / ".gitignore", "*\n", Durability::Cache);
}

bool isThere(const fs::path &Path) {
  return llvm::sys::fs::exists(Path.native());
}
bool isFile(const fs::path &Path) {
  return llvm::sys::fs::is_regular_file(Path.native());
}
bool isDirectory(const fs::path &Path) {
  return llvm::sys::fs::is_directory(Path.native());
}
bool isSameFile(const fs::path &One, const fs::path &Other) {
  return llvm::sys::fs::equivalent(One.native(), Other.native());
}

bool isWithin(const fs::path &Path, const fs::path &Root) {
  fs::path Relative =
      Path.lexically_normal().lexically_relative(Root.lexically_normal());
  return !Relative.empty() && *Relative.begin() != "..";
}

Descriptor::Descriptor(Descriptor &&Other) noexcept
    : Number(std::exchange(Other.Number, -1)) {}

Descriptor &Descriptor::operator=(Descriptor &&Other) noexcept {
  std::swap(Number, Other.Number);
  return *this;
}

void Descriptor::close() {
  if (Number >= 0)
    ::close(std::exchange(Number, -1));
}

FileLock FileLock::acquire(const fs::path &Path) {
  return FileLock(lockFile(Path, LOCK_EX));
}

std::optional<FileLock> FileLock::tryAcquire(const fs::path &Path) {
  if (Descriptor File = lockFile(Path, LOCK_EX | LOCK_NB))
    return FileLock(std::move(File));
  return std::nullopt;
}

ScratchDirectory::ScratchDirectory(const fs::path &Parent) {
  makeDirectories(Parent, true);
  removeAbandonedScratch(Parent);
  // Until it is locked, another process may take it for an abandoned one.
  for (int Tries = 3; !Lock && Tries; --Tries) {
    std::string Name = (fs::absolute(Parent) / ScratchPrefix) += "XXXXXX";
    if (!mkdtemp(Name.data()))
      failToWrite(Parent, errno);
    std::error_code Ignored;
    fs::remove(std::exchange(Path, Name), Ignored);
    Lock = lockScratch(Path);
  }
  Removal.emplace([this] { fs::remove_all(Path); });
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code Ignored;
  fs::remove_all(Path, Ignored);
}

} // namespace kreach
