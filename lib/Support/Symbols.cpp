#include "kreach/Support/Symbols.h"
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>

namespace kreach {

struct SymbolPool::Lookup : llvm::StringMap<Symbol, llvm::BumpPtrAllocator> {
  using StringMap::StringMap;
};

SymbolPool::SymbolPool() : Ids(std::make_unique<Lookup>()) {}
SymbolPool::SymbolPool(SymbolPool &&) noexcept = default;
SymbolPool &SymbolPool::operator=(SymbolPool &&) noexcept = default;
SymbolPool::~SymbolPool() = default;

SymbolPool::SymbolPool(const SymbolTable &Saved)
    : Ids(std::make_unique<Lookup>(Saved.size())) {
  for (Symbol Id = 1; Id < Saved.size(); ++Id)
    intern(Saved[Id]);
}

Symbol SymbolPool::intern(std::string_view Text) {
  if (Text.empty())
    return 0;
  auto [Entry, IsNew] = Ids->try_emplace(Text, Texts.size());
  if (IsNew)
    Texts.emplace_back(Entry->getKey());
  return Entry->second;
}

Symbol SymbolPool::find(std::string_view Text) const {
  return Ids->lookup(Text);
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
