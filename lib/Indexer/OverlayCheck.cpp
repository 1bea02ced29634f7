#include "kreach/Indexer/OverlayCheck.h"
#include "kreach/Detectors/Detect.h"
#include "kreach/Flow/ProgramFlow.h"
#include "kreach/Link/Linker.h"

namespace kreach {

/// A side holds each header's code once, so every file is given all of it.
static LinkInput linkInputOf(const ParsedSide &Side,
                             const SymbolPool &Symbols) {
  LinkInput Input;
  std::vector<uint64_t> Needs;
  auto Copy = [&](auto Item) {
    mapSymbols(Item,
               [&](Symbol Id) { return Input.Symbols.intern(Symbols[Id]); });
    return Item;
  };
  for (const auto &[Key, Code] : Side.Bodies) {
    if (Code.has(Definition::Shared)) {
      Input.SharedBodies[Needs.emplace_back(Needs.size())] = Copy(Code);
      continue;
    }
    if (Input.Units.empty() || Input.Units.back().File != Key.first)
      Input.Units.push_back({Key.first});
    Input.Units.back().Contents.Bodies.push_back(Copy(Code));
  }
  for (const auto &[Name, Layout] : Side.Records)
    Input.SharedRecords[Needs.emplace_back(Needs.size())] = Copy(Layout);
  for (LinkUnit &Unit : Input.Units)
    Unit.Contents.Needs = Needs;
  return Input;
}

CheckedSide::CheckedSide(const Index &Kernel, const ParsedSide &Side,
                         const SymbolPool &Symbols) {
  KernelModel Model(Kernel.origin().Scope.Models);
  Linked = link(linkInputOf(Side, Symbols), Model,
                SymbolPool(SymbolTable(Kernel.tables())));
  flow::KernelApi Api(*Linked, Model, &Kernel.tables());
  flow::BudgetLog Budgets;
  Tables = detectInPart({*Linked, Api, Budgets, Kernel.tables()},
                        Linked->Symbols, Kernel.tables());
  Found.emplace(Linked->graph(), Tables);
}

FunctionId CheckedSide::find(const CodeKey &Key) const {
  for (FunctionId Id : graph().functionsNamed(Key.second))
    if (graph().file(Id) == Key.first)
      return graph().variantsOf(Id).First;
  return None;
}

Table<Signal> CheckedSide::signalsIn(const CodeKey &Key) const {
  FunctionId Id = find(Key);
  return Id == None ? Table<Signal>() : Found->in(Id);
}

std::vector<unsigned> CheckedSide::linesOf(const Signal &Hit) const {
  std::vector<unsigned> Lines = {Hit.Line};
  for (const SignalStep &Step : Found->chainOf(Hit))
    if (Step.In == Hit.In)
      Lines.push_back(Step.Line);
  return Lines;
}

} // namespace kreach
