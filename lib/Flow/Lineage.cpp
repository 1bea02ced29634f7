#include "kreach/Flow/Lineage.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLExtras.h>
#include <utility>

namespace kreach::flow {

static const Definition &definitionOf(const Graph &Calls, CodeId Id) {
  if (Id < Calls.Functions.size())
    return Calls[Id];
  return Calls.Globals[Id - Calls.Functions.size()];
}

std::vector<uint64_t> keysOf(const Program &Linked) {
  Graph Calls = Linked.graph();
  std::vector<uint64_t> Keys(Linked.codeCount());
  llvm::DenseMap<uint64_t, uint32_t> Namesakes(Keys.size());
  uint64_t LastName = 0;
  for (auto [Id, Key] : llvm::enumerate(Keys)) {
    const Definition &Code = definitionOf(Calls, Id);
    uint64_t Name = mixHash(hashBytes(Calls.text(Code.File)) +
                                Code.has(Definition::Variable),
                            hashBytes(Calls.text(Code.Name)));
    // Only a first variant has notes, so no other may inherit its key.
    Key = std::exchange(LastName, Name) == Name
              ? mixHash(Keys[Id - 1], 1)
              : mixHash(Name, Namesakes[Name]++);
  }
  return Keys;
}

Renumbering toLasting(const Program &Linked,
                      const std::vector<uint64_t> &Keys) {
  auto OfCode = [&](CodeId Id) { return uint32_t(Keys.at(Id)); };
  return {[&](Symbol Id) { return uint32_t(hashBytes(Linked.Symbols[Id])); },
          OfCode,
          [&Linked, OfCode](SiteId Id) {
            const CallSite &Site = Linked.Tables.Sites.at(Id);
            return OfCode(Site.Caller) + Site.At;
          }};
}

Lineage::Lineage(const TableFile &Earlier, Table<uint64_t> EarlierKeys,
                 Program &Linked, const std::vector<uint64_t> &Keys)
    : Before(Earlier), Linked(Linked), Former(Keys.size(), None),
      Present(EarlierKeys.size(), None), Symbols(SymbolTable(Earlier).size()) {
  llvm::DenseMap<uint64_t, CodeId> ByKey(Keys.size());
  for (auto [Id, Key] : llvm::enumerate(Keys))
    ByKey[Key] = Id;
  for (auto [Old, Key] : llvm::enumerate(EarlierKeys))
    if (auto Found = ByKey.find(Key); Found != ByKey.end())
      Former[Present[Old] = Found->second] = Old;
  ToNew = {[this](Symbol Old) {
             if (!Table(Symbols)[Old])
               Symbols[Old] = this->Linked.Symbols.intern(Before.text(Old));
             return Symbols[Old];
           },
           [this](CodeId Old) { return Table(Present)[Old]; },
           [this](SiteId Old) { return newSite(Old); }};
}

uint32_t Lineage::formerLine(CodeId Id) const {
  return definitionOf(Before, Former[Id]).Line;
}

SiteId Lineage::newSite(SiteId Old) const {
  FunctionId Was = Before.Sites[Old].Caller, Is = Table(Present)[Was];
  uint32_t Number = Old - Before[Was].Sites.First;
  Range Own = Is == None ? Range() : Linked.Tables.Functions.at(Is).Sites;
  return Number < Own.Count ? Own.First + Number : None;
}

} // namespace kreach::flow
