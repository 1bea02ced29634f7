#include "kreach/Support/Symbols.h"
#include "kreach/Support/Text.h"

namespace kreach {

SymbolPool::SymbolPool() : Texts(1), Slots(64) {}

size_t SymbolPool::slotFor(std::string_view Text) const {
  size_t Mask = Slots.size() - 1, Slot = hashBytes(Text) & Mask;
  while (Slots[Slot] && Texts[Slots[Slot]] != Text)
    Slot = (Slot + 1) & Mask;
  return Slot;
}

Symbol SymbolPool::find(std::string_view Text) const {
  return Slots[slotFor(Text)];
}

Symbol SymbolPool::intern(std::string_view Text) {
  if (Text.empty())
    return 0;
  size_t Slot = slotFor(Text);
  if (Slots[Slot])
    return Slots[Slot];
  Slots[Slot] = Texts.size();
  Texts.emplace_back(Text);
  if (Texts.size() * 2 > Slots.size()) {
    Slots.assign(Slots.size() * 4, 0);
    for (Symbol Id = 1; Id < Texts.size(); ++Id)
      Slots[slotFor(Texts[Id])] = Id;
  }
  return Texts.size() - 1;
}

void SymbolPool::save(TableWriter &Out) const {
  std::string Text;
  std::vector<uint32_t> Ends;
  for (const std::string &One : Texts) {
    Text += One;
    Ends.push_back(Text.size());
  }
  Out.addBytes("symbols.text", Text);
  Out.add("symbols.ends", Ends);
}

SymbolTable::SymbolTable(const TableFile &File)
    : Text(File.bytes("symbols.text")),
      Ends(File.get<uint32_t>("symbols.ends")) {}

std::string_view SymbolTable::operator[](Symbol Id) const {
  uint32_t End = Ends[Id], Begin = Id ? Ends[Id - 1] : 0;
  if (Begin > End || End > Text.size())
    reportBadRow();
  return Text.substr(Begin, End - Begin);
}

} // namespace kreach
