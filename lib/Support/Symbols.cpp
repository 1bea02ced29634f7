#include "kreach/Support/Symbols.h"
#include "kreach/Support/Lists.h"
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/Allocator.h>
#include <numeric>
#include <utility>

namespace kreach {

struct SymbolPool::Lookup : llvm::StringMap<Symbol, llvm::BumpPtrAllocator> {};

SymbolPool::SymbolPool() : Ids(std::make_unique<Lookup>()), Texts(1) {}
SymbolPool::SymbolPool(SymbolPool &&) noexcept = default;
SymbolPool &SymbolPool::operator=(SymbolPool &&) noexcept = default;
SymbolPool::~SymbolPool() = default;

SymbolPool::SymbolPool(const TableFile &Saved)
    : Base(Saved), BaseOrder(Saved.get<Symbol>("symbols.order")),
      Ids(std::make_unique<Lookup>()) {}

const Symbol *SymbolPool::placeInBase(std::string_view Text) const {
  return std::to_address(std::ranges::lower_bound(
      BaseOrder, Text, {}, [&](Symbol Id) { return Base[Id]; }));
}

Symbol SymbolPool::intern(std::string_view Text) {
  if (Text.empty())
    return 0;
  if (Symbol Known = BaseOrder.empty() ? 0 : find(Text))
    return Known;
  auto [Entry, IsNew] = Ids->try_emplace(Text, size());
  if (IsNew)
    Texts.emplace_back(Entry->getKey());
  return Entry->second;
}

Symbol SymbolPool::find(std::string_view Text) const {
  const Symbol *Place = placeInBase(Text);
  return Place != std::to_address(BaseOrder.end()) && Base[*Place] == Text
             ? *Place
             : Ids->lookup(Text);
}

void SymbolPool::save(TableWriter &Out, bool Packed) const {
  std::vector<char> Text = copyOf(Base.Text);
  std::vector<uint32_t> Ends = copyOf(Base.Ends);
  for (std::string_view One : Texts)
    Ends.push_back(appendRows(Text, One).end());
  auto Store = Packed ? &TableWriter::packBytes : &TableWriter::addBytes;
  (Out.*Store)("symbols.text", bytesOf(Text));
  (Out.*Store)("symbols.ends", bytesOf(Ends));
}

void SymbolPool::saveSearchable(TableWriter &Out) const {
  save(Out);
  std::vector<Symbol> Own(Texts.size()), Order;
  std::iota(Own.begin(), Own.end(), Base.size());
  sortTail(Own, [&](Symbol Id) { return (*this)[Id]; });
  const Symbol *Next = BaseOrder.data();
  for (Symbol Id : Own) {
    const Symbol *Place = placeInBase((*this)[Id]);
    Order.insert(Order.end(), std::exchange(Next, Place), Place);
    Order.push_back(Id);
  }
  Order.insert(Order.end(), Next, std::to_address(BaseOrder.end()));
  Out.add("symbols.order", Order);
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
