// Interned strings: rows hold a 4-byte Symbol, and equal text has one Symbol.
#pragma once

#include "kreach/Support/TableFile.h"
#include <deque>

namespace kreach {

/// Symbol 0 is the empty string.
using Symbol = uint32_t;

class SymbolPool {
public:
  SymbolPool();
  SymbolPool(SymbolPool &&) = default; // NOLINT(*-noexcept-*): deque's is not
  SymbolPool &operator=(SymbolPool &&) = default;

  Symbol intern(std::string_view Text);
  /// 0 if the text was never interned.
  Symbol find(std::string_view Text) const;
  /// The view lasts as long as the pool.
  std::string_view operator[](Symbol Id) const { return Texts[Id]; }
  uint32_t size() const { return Texts.size(); }

  /// Stores the pool as the tables that SymbolTable reads.
  void save(TableWriter &Out) const;

private:
  size_t slotFor(std::string_view Text) const;

  std::deque<std::string> Texts;
  /// Open addressing; 0 is a free slot.
  std::vector<Symbol> Slots;
};

/// A saved pool, used in place.
class SymbolTable {
public:
  SymbolTable() = default;
  explicit SymbolTable(const TableFile &File);

  std::string_view operator[](Symbol Id) const;
  uint32_t size() const { return Ends.size(); }

private:
  std::string_view Text;
  Table<uint32_t> Ends;
};

} // namespace kreach
