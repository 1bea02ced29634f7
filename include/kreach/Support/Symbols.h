// Interned strings: rows hold a 4-byte Symbol, and equal text has one Symbol.
#pragma once

#include "kreach/Support/TableFile.h"

namespace kreach {

/// Symbol 0 is the empty string.
using Symbol = uint32_t;

class SymbolPool {
public:
  SymbolPool();
  /// With the same symbols as \p Saved.
  explicit SymbolPool(const class SymbolTable &Saved);
  SymbolPool(SymbolPool &&) noexcept;
  SymbolPool &operator=(SymbolPool &&) noexcept;
  ~SymbolPool();

  Symbol intern(std::string_view Text);
  /// 0 if the text was never interned.
  Symbol find(std::string_view Text) const;
  /// The view lasts as long as the pool.
  std::string_view operator[](Symbol Id) const { return Texts[Id]; }
  uint32_t size() const { return Texts.size(); }

  /// Stores the pool as the tables that SymbolTable reads.
  void save(TableWriter &Out) const;

private:
  struct Lookup;
  std::unique_ptr<Lookup> Ids;
  std::vector<std::string_view> Texts{1};
};

/// A saved pool, used in place.
class SymbolTable {
public:
  SymbolTable() = default;
  explicit SymbolTable(const TableFile &File);

  std::string_view operator[](Symbol Id) const;
  uint32_t size() const { return Ends.size(); }

private:
  Table<char> Text;
  Table<uint32_t> Ends;
};

} // namespace kreach
