// Who uses a function once the change is made: from the files that were parsed
// again, and from the index for the rest.
#pragma once

#include "kreach/Indexer/Overlay.h"

namespace kreach {

struct Use {
  /// A function, or the global whose initialiser holds the address.
  CodeKey User;
  bool IsCall = false;
  /// The field that takes the address, such as "pci_driver.remove".
  std::string Slot;
};

class UserGraph {
public:
  UserGraph(const Index &Kernel, const ParsedSide &After,
            const SymbolPool &Symbols);

  /// One for each direct call and each taking of the address.
  std::vector<Use> usesOf(const CodeKey &Used) const;
  /// False for a global function that the index lacks.
  bool knowsAllUses(const CodeKey &Used) const;
  /// None if the index lacks it.
  FunctionId idOf(const CodeKey &Key) const;
  /// Null if neither the parse nor the index has it.
  const Definition *definitionOf(const CodeKey &Key) const;

  const Index &Kernel;
  const ParsedSide &After;

private:
  std::multimap<std::string, Use> ByName;
};

} // namespace kreach
