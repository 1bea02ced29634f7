#include "kreach/Support/Symbols.h"
#include "kreach/Support/Text.h"
#include <bit>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

namespace kreach {

struct SymbolPool::Lookup {
  llvm::StringMap<Symbol, llvm::BumpPtrAllocator> Added;
  /// The saved symbols, by hash with linear probing. They are distinct and stay
  /// in their file, which must outlive the pool, so half a million are entered
  /// with no comparison or copy.
  std::vector<Symbol> Saved;

  /// The first slot for \p Text that is free or that \p Fits.
  template <typename Test> Symbol &slotOf(std::string_view Text, Test Fits) {
    for (uint64_t Next = hashBytes(Text);; ++Next)
      if (Symbol &Slot = Saved[Next & (Saved.size() - 1)]; !Slot || Fits(Slot))
        return Slot;
  }
  Symbol findSaved(std::string_view Text, const SymbolPool &Pool) {
    return Saved.empty()
               ? 0
               : slotOf(Text, [&](Symbol Id) { return Pool[Id] == Text; });
  }
};

SymbolPool::SymbolPool() : Ids(std::make_unique<Lookup>()) {}
SymbolPool::SymbolPool(SymbolPool &&) noexcept = default;
SymbolPool &SymbolPool::operator=(SymbolPool &&) noexcept = default;
SymbolPool::~SymbolPool() = default;

SymbolPool::SymbolPool(const SymbolTable &Saved) : SymbolPool() {
  Ids->Saved.resize(std::bit_ceil(2 * size_t(Saved.size())));
  Texts.reserve(Ids->Saved.size());
  for (Symbol Id = 1; Id < Saved.size(); ++Id)
    Texts.push_back(Saved[Id]);
  for (Symbol Id = 1; Id < Saved.size(); ++Id)
    Ids->slotOf(Texts[Id], [](Symbol) { return false; }) = Id;
}

Symbol SymbolPool::intern(std::string_view Text) {
  if (Text.empty())
    return 0;
  if (Symbol Id = Ids->findSaved(Text, *this))
    return Id;
  auto [Entry, IsNew] = Ids->Added.try_emplace(Text, Texts.size());
  if (IsNew)
    Texts.emplace_back(Entry->getKey());
  return Entry->second;
}

Symbol SymbolPool::find(std::string_view Text) const {
  Symbol Id = Ids->findSaved(Text, *this);
  return Id ? Id : Ids->Added.lookup(Text);
}

void SymbolPool::save(TableWriter &Out) const {
  std::string Text;
  std::vector<uint32_t> Ends;
  for (std::string_view One : Texts) {
    Text += One;
    Ends.push_back(Text.size());
  }
  Out.addBytes("symbols.text", Text);
  Out.add("symbols.ends", Ends);
}

SymbolTable::SymbolTable(const TableFile &File)
    : Text(File.get<char>("symbols.text")),
      Ends(File.get<uint32_t>("symbols.ends")) {}

std::string_view SymbolTable::operator[](Symbol Id) const {
  uint32_t End = Ends[Id], Begin = Id ? Ends[Id - 1] : 0;
  Table<char> Letters = Text[Range{Begin, End - Begin}];
  return {Letters.begin(), Letters.size()};
}

} // namespace kreach
