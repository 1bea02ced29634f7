// The container of facts and of the index: named arrays of plain structs in one
// file, mapped and used in place. Each page of an array has a checksum, which
// is verified when that page is first read. Rows hold indices, never pointers,
// and a Table checks every index it is given, so a damaged file ends in an
// error and not in a wild read. A table that is only ever read whole may be
// packed, which compresses it. Any other may be packed page by page.
#pragma once

#include "kreach/Support/Error.h"
#include "kreach/Support/Files.h"
#include <atomic>
#include <functional>
#include <memory>
#include <span>
#include <vector>

namespace kreach {

/// The file is cut short, altered, or from another version.
class DamagedFile : public Failure {
public:
  using Failure::Failure;
};

[[noreturn]] void reportBadRow();

/// No row: the absent value of every index.
constexpr uint32_t None = UINT32_MAX;

/// Consecutive rows of a table.
struct Range {
  uint32_t First = 0, Count = 0;

  uint32_t end() const { return First + Count; }
  bool contains(uint32_t Row) const { return Row - First < Count; }
};

/// The checksums of a stored table. Any thread may use it.
class PageSums {
public:
  static constexpr size_t PageSize = 16 * KiB;

  PageSums(std::string_view Bytes, const uint64_t *Sums)
      : Bytes(Bytes), Sums(Sums), Verified(pagesIn(Bytes.size())) {}
  /// For pages that \p Fill makes when they are first read.
  PageSums(std::string_view Bytes, std::function<void(size_t Page)> Fill)
      : Bytes(Bytes), Fill(std::move(Fill)), Verified(pagesIn(Bytes.size())) {}
  /// For bytes that need no check.
  explicit PageSums(std::string_view Bytes) : Bytes(Bytes), Complete(true) {}
  static size_t pagesIn(size_t Size) {
    return (Size + PageSize - 1) / PageSize;
  }

  /// Throws DamagedFile unless these bytes are as they were written.
  void verify(size_t First, size_t Size) const {
    if (!Complete.load(std::memory_order_acquire))
      verifyPages(First, Size);
  }

  const std::string_view Bytes;

private:
  void verifyPages(size_t First, size_t Size) const;

  const uint64_t *Sums = nullptr;
  std::function<void(size_t)> Fill;
  mutable std::vector<std::atomic<bool>> Verified;
  mutable std::atomic<bool> Complete;
};

/// A read-only view of rows that something else owns.
template <typename T> class Table {
public:
  Table() = default;
  Table(std::span<const T> Rows) : Rows(Rows) {}
  Table(const std::vector<T> &Rows) : Rows(Rows) {}
  explicit Table(const PageSums &Stored)
      : Rows(reinterpret_cast<const T *>(Stored.Bytes.data()),
             Stored.Bytes.size() / sizeof(T)),
        Sums(&Stored) {}

  const T &operator[](size_t Row) const {
    if (Row >= Rows.size())
      reportBadRow();
    return *read(Row, 1);
  }
  Table operator[](Range Part) const {
    if (uint64_t(Part.First) + Part.Count > Rows.size())
      reportBadRow();
    return std::span(read(Part.First, Part.Count), Part.Count);
  }
  /// The number of a row that is in this table.
  uint32_t indexOf(const T &Row) const { return &Row - Rows.data(); }
  uint32_t size() const { return Rows.size(); }
  bool empty() const { return Rows.empty(); }
  /// Counts as reading every row.
  const T *begin() const { return read(0, Rows.size()); }
  const T *end() const { return begin() + Rows.size(); }

private:
  const T *read(size_t First, size_t Count) const {
    if (Sums)
      Sums->verify(First * sizeof(T), Count * sizeof(T)); // NOLINT(*sizeof*)
    return Rows.data() + First;
  }

  std::span<const T> Rows;
  const PageSums *Sums = nullptr;
};

/// Appends \p Rows to \p To and says where they went.
template <typename T, typename Source>
Range appendRows(std::vector<T> &To, const Source &Rows) {
  auto First = uint32_t(To.size());
  To.insert(To.end(), Rows.begin(), Rows.end());
  return {First, uint32_t(To.size()) - First};
}

template <typename T> std::string_view bytesOf(const std::vector<T> &Rows) {
  static_assert(std::has_unique_object_representations_v<T>,
                "padding would make the bytes differ from run to run");
  return {reinterpret_cast<const char *>(Rows.data()), Rows.size() * sizeof(T)};
}

template <typename T> std::vector<T> copyOf(Table<T> Rows) {
  return {Rows.begin(), Rows.end()};
}

class TableFile;

/// Writes each table as it is added. The file appears at commit().
class TableWriter {
public:
  /// \p Format names the kind of file and its version, as "facts/1".
  TableWriter(const fs::path &Path, std::string_view Format);
  ~TableWriter();

  template <typename T>
  void add(std::string_view Name, const std::vector<T> &Rows) {
    addBytes(Name, bytesOf(Rows));
  }
  void addBytes(std::string_view Name, std::string_view Bytes);
  template <typename T>
  void pack(std::string_view Name, const std::vector<T> &Rows) {
    packBytes(Name, bytesOf(Rows));
  }
  void packBytes(std::string_view Name, std::string_view Bytes);
  /// Reading a page then takes several times as long.
  void packPages(std::string_view Name, std::string_view Bytes);
  /// Copies the tables of \p Earlier that have not been added.
  void addRestOf(const TableFile &Earlier);
  void commit();

private:
  struct Output;
  std::unique_ptr<Output> Self;
};

class TableFile {
public:
  /// Throws DamagedFile unless the file is whole and of \p Format.
  TableFile(const fs::path &Path, std::string_view Format);

  /// Views last as long as any copy of this object.
  template <typename T> Table<T> get(std::string_view Name) const {
    static_assert(alignof(T) <= 8);
    return Table<T>(find(Name));
  }
  std::string_view bytes(std::string_view Name) const {
    const PageSums &Stored = find(Name);
    Stored.verify(0, Stored.Bytes.size());
    return Stored.Bytes;
  }
  void verifyAll() const;
  /// Covers the contents of every table, and reads none.
  uint64_t checksum() const;

private:
  friend class TableWriter;
  const PageSums &find(std::string_view Name) const;

  struct Mapping;
  std::shared_ptr<Mapping> Mapped;
};

} // namespace kreach
