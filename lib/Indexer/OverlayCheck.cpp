#include "kreach/Indexer/OverlayCheck.h"
#include "SideInput.h"
#include "kreach/Detectors/Detect.h"
#include "kreach/Indexer/OverlayFlow.h"
#include "kreach/Support/Text.h"

namespace kreach {

/// A side holds each header's code once, so every file is given all of it.
LinkInput linkInputOf(const ParsedSide &Side, const SymbolPool &Symbols) {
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

/// Of the parts of a summary that can give a caller a warning, or end one.
static uint64_t hashContract(const flow::FunctionFlow &Does) {
  uint64_t Hash = hashBytes(fmt::format(
      "{} {} {} {} {} {} {} {}", Does.MayDrop, Does.Pointers.Requires,
      Does.Buffers.Moves, int(Does.Drops), int(Does.Dropped), int(Does.Held),
      Does.ReturnsFresh, Does.Untrusted.Returned.danger()));
  for (Symbol Lock : Does.Locks.Acquires)
    Hash = mixHash(Hash, Lock);
  for (Symbol Lock : Does.Locks.Releases)
    Hash = mixHash(Hash, ~uint64_t(Lock));
  for (const auto &[Parameter, Filled] : Does.Untrusted.Filled)
    Hash = mixHash(mixHash(Hash, Parameter), Filled.danger());
  return Hash;
}

CheckedSide::CheckedSide(const Index &Kernel, const ParsedSide &Side,
                         const SymbolPool &Symbols)
    : Code(std::make_unique<FlowSide>(Kernel, Side, Symbols)) {
  const flow::ProgramFlow &Flow = Code->Flow;
  Tables = detectInPart(Flow, Code->Linked->Symbols, Kernel.tables());
  Contracts.resize(Code->Linked->Bodies.size());
  for (FunctionId Id : Flow.Order)
    Contracts[Id] = hashContract(Flow[Id]);
  Found.emplace(Code->Linked->graph(), Tables);
}

CheckedSide::~CheckedSide() = default;

FunctionId CheckedSide::find(const CodeKey &Key) const {
  return Code->find(Key);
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
