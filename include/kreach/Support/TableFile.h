// The container of facts and of the index: named arrays of plain structs in one
// FlatBuffer, mapped and used in place. Each array has a checksum. Rows hold
// indices, never pointers, and a Table checks every index it is given, so a
// damaged file ends in an error and not in a wild read.
#pragma once

#include "kreach/Support/Error.h"
#include "kreach/Support/Files.h"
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

/// A read-only view of rows that something else owns.
template <typename T> class Table {
public:
  Table() = default;
  Table(std::span<const T> Rows) : Rows(Rows) {}
  Table(const std::vector<T> &Rows) : Rows(Rows) {}

  const T &operator[](size_t Row) const {
    if (Row >= Rows.size())
      reportBadRow();
    return Rows[Row];
  }
  Table operator[](Range Part) const {
    if (uint64_t(Part.First) + Part.Count > Rows.size())
      reportBadRow();
    return Rows.subspan(Part.First, Part.Count);
  }
  /// The number of a row that is in this table.
  uint32_t indexOf(const T &Row) const { return &Row - Rows.data(); }
  uint32_t size() const { return Rows.size(); }
  bool empty() const { return Rows.empty(); }
  const T *begin() const { return Rows.data(); }
  const T *end() const { return Rows.data() + Rows.size(); }

private:
  std::span<const T> Rows;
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

class TableWriter {
public:
  /// Takes a copy of the rows.
  template <typename T> void add(std::string Name, const std::vector<T> &Rows) {
    addBytes(std::move(Name), bytesOf(Rows));
  }
  void addBytes(std::string Name, std::string_view Bytes) {
    Sections.emplace_back(std::move(Name), Bytes);
  }

  /// \p Format names the kind of file and its version, as "facts/1".
  void write(const fs::path &Path, std::string_view Format) const;

private:
  std::vector<std::pair<std::string, std::string>> Sections;
};

class TableFile {
public:
  /// Throws DamagedFile unless the file is whole and of \p Format.
  TableFile(const fs::path &Path, std::string_view Format);

  /// The first use of a table verifies its checksum. Views last as long as any
  /// copy of this object.
  template <typename T> Table<T> get(std::string_view Name) const {
    static_assert(alignof(T) <= 8);
    std::string_view Bytes = bytes(Name);
    return std::span(reinterpret_cast<const T *>(Bytes.data()),
                     Bytes.size() / sizeof(T));
  }
  std::string_view bytes(std::string_view Name) const;
  void verifyAll() const;
  /// Covers the contents of every table, and reads none.
  uint64_t checksum() const;

private:
  struct Mapping;
  std::shared_ptr<Mapping> Mapped;
};

} // namespace kreach
