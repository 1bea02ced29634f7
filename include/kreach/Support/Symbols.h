// Interned strings: rows hold a 4-byte Symbol, and equal text has one Symbol.
#pragma once

#include "kreach/Support/TableFile.h"

namespace kreach {

/// Symbol 0 is the empty string.
using Symbol = uint32_t;

/// A saved pool, used in place.
class SymbolTable {
public:
  SymbolTable() = default;
  explicit SymbolTable(const TableFile &File);

  std::string_view operator[](Symbol Id) const;
  uint32_t size() const { return Ends.size(); }

private:
  friend class SymbolPool;
  Table<char> Text;
  Table<uint32_t> Ends;
};

class SymbolPool {
public:
  SymbolPool();
  /// Goes on from the pool that saveSearchable() put in \p Saved, which must
  /// outlive it.
  explicit SymbolPool(const TableFile &Saved);
  SymbolPool(SymbolPool &&) noexcept;
  SymbolPool &operator=(SymbolPool &&) noexcept;
  ~SymbolPool();

  Symbol intern(std::string_view Text);
  /// 0 if the text was never interned.
  Symbol find(std::string_view Text) const;
  /// The view lasts as long as the pool.
  std::string_view operator[](Symbol Id) const {
    return Id < Base.size() ? Base[Id] : Texts[Id - Base.size()];
  }
  uint32_t size() const { return Base.size() + Texts.size(); }

  /// Stores the pool as the tables that SymbolTable reads.
  void save(TableWriter &Out, bool Packed = false) const;
  void saveSearchable(TableWriter &Out) const;

private:
  const Symbol *placeInBase(std::string_view Text) const;

  SymbolTable Base;
  /// Its symbols, by their text.
  std::span<const Symbol> BaseOrder;
  struct Lookup;
  std::unique_ptr<Lookup> Ids;
  std::vector<std::string_view> Texts;
};

} // namespace kreach
