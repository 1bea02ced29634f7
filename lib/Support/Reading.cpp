// The reading half of Files.h.
#include "kreach/Support/Console.h"
#include "kreach/Support/Error.h"
#include "kreach/Support/Files.h"
#include "kreach/Support/SharedLibrary.h"
#include "kreach/Support/Text.h"
#include <archive.h>
#include <cstring>
#include <fcntl.h>
#include <llvm/ADT/DenseSet.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <mutex>
#include <sys/stat.h>
#include <unistd.h>

namespace kreach {
namespace {

std::mutex FilesReadGuard;
llvm::DenseSet<std::tuple<dev_t, ino_t, long>> FilesRead;

/// The time tells a file from a later one that was given its inode.
auto identityOf(const struct stat &Status) {
  return std::tuple(Status.st_dev, Status.st_ino, Status.st_ctim.tv_nsec);
}

[[noreturn]] void failToRead(std::string_view Name) {
  throw InputError("cannot read {}: {}; check the path", Name, strerror(errno));
}

void refusePast(size_t Limit, size_t Size, std::string_view Name) {
  if (Size > Limit)
    throw InputError("{} is larger than the limit of {}; check that it is the "
                     "right file, or split it",
                     Name,
                     Limit >= MiB ? fmt::format("{} MiB", Limit / MiB)
                                  : fmt::format("{} bytes", Limit));
}

struct OpenFile {
  std::string Name;
  Descriptor File;
  size_t Size;

  OpenFile(const fs::path &Path, size_t Limit)
      : Name(Path == "-" ? "standard input" : Path.string()),
        File(Path == "-" ? dup(STDIN_FILENO)
                         : open(Path.c_str(), O_RDONLY | O_CLOEXEC)) {
    struct stat Status{};
    if (!File || fstat(File.get(), &Status) != 0)
      failToRead(Name);
    if (S_ISDIR(Status.st_mode)) {
      errno = EISDIR;
      failToRead(Name);
    }
    Size = Status.st_size;
    refusePast(Limit, Size, Name);
    if (Path == "-" && isatty(File.get()))
      note("reading standard input; end it with Ctrl-D");
    std::lock_guard Lock(FilesReadGuard);
    FilesRead.insert(identityOf(Status));
  }
};

/// Calls \p Read until it gives no more bytes.
std::string readAll(std::string_view Name, size_t Expected, size_t Limit,
                    llvm::function_ref<size_t(char *, size_t)> Read) {
  std::string Bytes;
  Bytes.reserve(Expected);
  char Buffer[64 * KiB];
  while (size_t Count = Read(Buffer, sizeof Buffer)) {
    refusePast(Limit, Bytes.size() + Count, Name);
    // Doubling all the way could take three times the limit.
    if (Bytes.size() + Count > std::max(Bytes.capacity(), Limit / 8))
      Bytes.reserve(Limit);
    Bytes.append(Buffer, Count);
  }
  return Bytes;
}

const SharedLibrary &archiveLibrary() {
  static const SharedLibrary Loaded("libarchive.so.13", "libarchive13");
  return Loaded;
}

#define ARCHIVE_CALL(Name) KREACH_FUNCTION_OF(archiveLibrary(), Name)

std::string readUnpacked(std::string_view Name, size_t Expected, size_t Limit,
                         llvm::function_ref<int(archive *)> Open) {
  std::unique_ptr<archive, int (*)(archive *)> Owner(
      ARCHIVE_CALL(archive_read_new)(), ARCHIVE_CALL(archive_read_free));
  archive *Reader = Owner.get();
  // Not every filter: some run programs, and one decodes text inside mail.
  for (int Filter : {ARCHIVE_FILTER_GZIP, ARCHIVE_FILTER_BZIP2,
                     ARCHIVE_FILTER_XZ, ARCHIVE_FILTER_ZSTD})
    ARCHIVE_CALL(archive_read_support_filter_by_code)(Reader, Filter);
  ARCHIVE_CALL(archive_read_support_format_raw)(Reader);
  ARCHIVE_CALL(archive_read_support_format_empty)(Reader);
  auto Checked = [&](la_ssize_t Result) {
    if (Result < 0) {
      const char *Why = ARCHIVE_CALL(archive_error_string)(Reader);
      throw InputError("{} is cut short or damaged ({}); get it again", Name,
                       Why ? Why : "it does not unpack");
    }
    return Result;
  };
  archive_entry *Entry = nullptr;
  Checked(Open(Reader));
  if (Checked(ARCHIVE_CALL(archive_read_next_header)(Reader, &Entry)) ==
      ARCHIVE_EOF)
    return {};
  return readAll(Name, Expected, Limit, [&](char *To, size_t Room) {
    return Checked(ARCHIVE_CALL(archive_read_data)(Reader, To, Room));
  });
}

} // namespace

std::string readFile(const fs::path &Path, size_t Limit) {
  OpenFile In(Path, Limit);
  return readAll(In.Name, In.Size, Limit, [&](char *To, size_t Room) {
    ssize_t Count = TEMP_FAILURE_RETRY(read(In.File.get(), To, Room));
    if (Count < 0)
      failToRead(In.Name);
    return Count;
  });
}

std::string readInput(const fs::path &Path, size_t Limit) {
  OpenFile In(Path, Limit);
  return readUnpacked(In.Name, In.Size, Limit, [&](archive *Reader) {
    return ARCHIVE_CALL(archive_read_open_fd)(Reader, In.File.get(), 64 * KiB);
  });
}

std::string unpack(std::string_view Bytes, size_t Limit,
                   std::string_view Origin) {
  return readUnpacked(Origin, Bytes.size(), Limit, [&](archive *Reader) {
    return ARCHIVE_CALL(archive_read_open_memory)(Reader, Bytes.data(),
                                                  Bytes.size());
  });
}

std::string readText(const fs::path &Path, size_t Limit) {
  return cleanText(readInput(Path, Limit));
}

std::optional<std::string> tryReadFile(const fs::path &Path, size_t Limit) {
  if (!isFile(Path))
    return std::nullopt;
  return readFile(Path, Limit);
}

bool wasRead(const fs::path &Path) {
  struct stat Status{};
  std::lock_guard Lock(FilesReadGuard);
  return stat(Path.c_str(), &Status) == 0 &&
         FilesRead.contains(identityOf(Status));
}

} // namespace kreach
