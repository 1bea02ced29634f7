// The detectors, run on one side of a change. What the parsed files do not
// define is known from the summaries in the index.
#pragma once

#include "kreach/Detectors/Signals.h"
#include "kreach/Indexer/Overlay.h"

namespace kreach {

class CheckedSide {
public:
  /// \p Symbols are those of \p Side.
  CheckedSide(const Index &Kernel, const ParsedSide &Side,
              const SymbolPool &Symbols);
  ~CheckedSide();

  /// Its functions have their own ids, but a Symbol means what it does in the
  /// index.
  const Signals &signals() const { return *Found; }
  const Graph &graph() const { return Found->graph(); }
  /// None if the side has no such function.
  FunctionId find(const CodeKey &Key) const;
  /// Empty if the side has no such function.
  Table<Signal> signalsIn(const CodeKey &Key) const;
  /// The signal's own line and those of its steps in the same function.
  std::vector<unsigned> linesOf(const Signal &Hit) const;
  /// Differs between two sides if a caller's warnings may.
  uint64_t contractOf(FunctionId Id) const { return Contracts[Id]; }

private:
  std::unique_ptr<struct FlowSide> Code;
  SignalTables<Vector> Tables;
  std::optional<Signals> Found;
  std::vector<uint64_t> Contracts;
};

} // namespace kreach
