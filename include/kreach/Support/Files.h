// Reading with limits, writing by rename, locks and scratch directories.
#pragma once

#include "kreach/Support/Interrupt.h"
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace kreach {

namespace fs = std::filesystem;

constexpr size_t KiB = 1024, MiB = 1024 * KiB;

/// The file's bytes; "-" is standard input. Throws InputError if it cannot be
/// read or is longer than \p Limit.
std::string readFile(const fs::path &Path, size_t Limit);

/// As readFile, for files that people bring: gzip, bzip2, xz and zstd are
/// unpacked, and \p Limit holds for the result too.
std::string readInput(const fs::path &Path, size_t Limit);

/// As readInput, for bytes at hand. Errors name \p Origin.
std::string unpack(std::string_view Bytes, size_t Limit,
                   std::string_view Origin);

/// As readInput, then cleanText (Text.h).
std::string readText(const fs::path &Path, size_t Limit);

/// As readFile, for callers to whom a missing file is no error.
std::optional<std::string> tryReadFile(const fs::path &Path, size_t Limit);

/// True if this process has read that file, under any name.
bool wasRead(const fs::path &Path);

enum class Durability : uint8_t {
  Synced, ///< The user's data: private, and survives a power cut.
  Cache,  ///< Checksummed and rebuildable: not worth an fsync.
};

/// Replaces \p Path by rename, making its directory if need be. On failure the
/// old contents stay. A file keeps its mode. A new one is private to the user
/// if it is Synced or its directory is private, and so are new directories.
void writeFile(const fs::path &Path, std::string_view Bytes,
               Durability How = Durability::Synced);

/// The same for a file that is written piece by piece. Nothing is replaced
/// before commit().
class ReplacingFile {
public:
  ReplacingFile(const fs::path &Path, Durability How);
  ~ReplacingFile();
  void append(std::string_view Bytes);
  void commit();

private:
  struct State;
  std::unique_ptr<State> Self;
};

/// Makes the missing directories of \p Path, private to the user.
void makePrivateDirectories(const fs::path &Path);

/// Makes a directory that git ignores.
void makeIgnoredDirectory(const fs::path &Path);

/// These follow links, and are false for what cannot be looked at.
bool isThere(const fs::path &Path);
bool isFile(const fs::path &Path);
bool isDirectory(const fs::path &Path);
bool isSameFile(const fs::path &One, const fs::path &Other);

/// True if \p Path is \p Root or lies below it, by spelling alone.
bool isWithin(const fs::path &Path, const fs::path &Root);

/// Owns a file descriptor.
class Descriptor {
public:
  explicit Descriptor(int Number = -1) : Number(Number) {}
  Descriptor(Descriptor &&Other) noexcept;
  Descriptor &operator=(Descriptor &&Other) noexcept;
  ~Descriptor() { close(); }

  int get() const { return Number; }
  explicit operator bool() const { return Number >= 0; }
  void close();

private:
  int Number;
};

/// An exclusive lock between processes, released on destruction or death.
class FileLock {
public:
  /// Waits for the lock.
  static FileLock acquire(const fs::path &Path);
  /// Empty if another process holds it.
  static std::optional<FileLock> tryAcquire(const fs::path &Path);

private:
  explicit FileLock(Descriptor File) : File(std::move(File)) {}
  Descriptor File;
};

/// A new private directory, removed with its contents on destruction and on
/// Ctrl-C. What a killed process leaves is removed by the next one that makes a
/// scratch directory in the same place.
class ScratchDirectory {
public:
  explicit ScratchDirectory(const fs::path &Parent = fs::temp_directory_path());
  ScratchDirectory(const ScratchDirectory &) = delete;
  ScratchDirectory &operator=(const ScratchDirectory &) = delete;
  ~ScratchDirectory();

  const fs::path &path() const { return Path; }
  fs::path operator/(const fs::path &Name) const { return Path / Name; }

private:
  fs::path Path;
  Descriptor Lock;
  std::optional<OnInterrupt> Removal;
};

} // namespace kreach
