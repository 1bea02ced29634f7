// Whether a change can expose uninitialised memory. Automatic initialisation by
// the compiler or the allocator is not counted on: KMSAN builds turn it off.
#pragma once

#include "Parsing.h"
#include "Rules.h"

namespace kreach {

struct Hazard {
  /// The same for the same hazard on either side of a change.
  std::string Text;
  /// The lines that make it up; the last is where it shows.
  std::vector<unsigned> Lines;
};

class HazardFinder {
public:
  HazardFinder(const TriageRules &Rules, const SymbolPool &Symbols);

  /// Objects on the stack that are copied out with bytes unset, variables read
  /// before they are set, memory that is allocated and not zeroed, and lengths
  /// over such memory.
  std::vector<Hazard> hazardsIn(const Body &Code, const ParsedSide &Side) const;

  /// What a call does with memory; the numbers are positions of arguments.
  struct Role {
    bool Allocates = false, Exposes = false;
    uint32_t To = None, From = None, Length = None;
  };
  Role roleOf(const Node &Call) const;

  const SymbolPool &Symbols;

private:
  std::map<std::string, Role, std::less<>> Roles;
};

} // namespace kreach
