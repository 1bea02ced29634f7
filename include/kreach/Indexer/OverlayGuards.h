// The gate analysis, run on one side of a change.
#pragma once

#include "kreach/Indexer/Overlay.h"
#include "kreach/Reach/Guards.h"

namespace kreach {

class GuardedSide {
public:
  /// \p Symbols are those of \p Side.
  GuardedSide(const Index &Kernel, const ParsedSide &Side,
              const SymbolPool &Symbols);
  ~GuardedSide();

  /// A table's handler need not be defined in the parsed files.
  std::vector<Guard> guards() { return Found.all(); }
  /// Empty if the side has no such function.
  std::vector<Selector> selectorsAt(const CodeKey &Key, unsigned Line);

private:
  std::unique_ptr<KernelModel> Model;
  std::unique_ptr<Program> Linked;
  PartGuards Found;
};

} // namespace kreach
