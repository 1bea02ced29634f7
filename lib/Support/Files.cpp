#include "kreach/Support/Files.h"
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Text.h"
#include <atomic>
#include <cstring>
#include <fcntl.h>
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

void makeDirectories(const fs::path &Path) {
  std::error_code Error;
  if (!Path.empty())
    fs::create_directories(Path, Error);
  if (Error)
    failToWrite(Path, Error.value());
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
  makeDirectories(Path.parent_path());
  Descriptor File(open(Path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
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

} // namespace

std::string readFile(const fs::path &Path, size_t Limit) {
  std::string Name = Path == "-" ? "standard input" : Path.string();
  auto Unreadable = [&] {
    return InputError("cannot read {}: {}; check the path", Name,
                      strerror(errno));
  };
  auto TooLong = [&] {
    return InputError("{} is larger than the limit of {}; check that it is "
                      "the right file, or split it",
                      Name,
                      Limit >= MiB ? fmt::format("{} MiB", Limit / MiB)
                                   : fmt::format("{} bytes", Limit));
  };
  Descriptor File(Path == "-" ? dup(STDIN_FILENO)
                              : open(Path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat Status{};
  if (!File || fstat(File.get(), &Status) != 0)
    throw Unreadable();
  if (size_t(Status.st_size) > Limit)
    throw TooLong();
  if (Path == "-" && isatty(File.get()))
    note("reading standard input; end it with Ctrl-D");

  std::string Bytes;
  Bytes.reserve(Status.st_size);
  char Buffer[64 * KiB];
  while (ssize_t Count = read(File.get(), Buffer, sizeof Buffer)) {
    if (Count < 0 && errno != EINTR)
      throw Unreadable();
    Bytes.append(Buffer, std::max<ssize_t>(Count, 0));
    if (Bytes.size() > Limit)
      throw TooLong();
  }
  return Bytes;
}

std::string readText(const fs::path &Path, size_t Limit) {
  return cleanText(readFile(Path, Limit));
}

std::optional<std::string> tryReadFile(const fs::path &Path, size_t Limit) {
  std::error_code Ignored;
  if (!fs::is_regular_file(Path, Ignored))
    return std::nullopt;
  return readFile(Path, Limit);
}

void writeFile(const fs::path &Path, std::string_view Bytes, Durability How) {
  static std::atomic<unsigned> Serial;
  refuseDeviceOrPipe(Path);
  makeDirectories(Path.parent_path());
  fs::path Partial = fmt::format("{}.{}-{}.partial", Path.string(), getpid(),
                                 Serial.fetch_add(1));
  Descriptor File(open(Partial.c_str(),
                       O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC,
                       0666));
  if (!File || !writeAll(File.get(), Bytes) ||
      (How == Durability::Synced && fsync(File.get()) != 0) ||
      rename(Partial.c_str(), Path.c_str()) != 0) {
    int Code = errno;
    unlink(Partial.c_str());
    failToWrite(Path, Code);
  }
}

void makeIgnoredDirectory(const fs::path &Path) {
  std::error_code Ignored;
  if (!fs::exists(Path / ".gitignore", Ignored))
    writeFile(Path / ".gitignore", "*\n", Durability::Cache);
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
  makeDirectories(Parent);
  std::string Name = fs::absolute(Parent) / "kreach-XXXXXX";
  if (!mkdtemp(Name.data()))
    failToWrite(Parent, errno);
  Path = Name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code Ignored;
  fs::remove_all(Path, Ignored);
}

} // namespace kreach
