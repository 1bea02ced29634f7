// Whether two versions of a body compile to the same thing, or differ only in
// what they log.
#pragma once

#include "TextChange.h"
#include "kreach/Indexer/Overlay.h"

namespace kreach {

/// Code that has only moved is the same.
bool compileAlike(const Body &Before, const Body &After,
                  const SymbolPool &Symbols);

/// Compares what bodies do apart from logging: their stores, their calls that
/// may have an effect, their results, and the branches that choose among those.
class EffectComparer {
public:
  EffectComparer(const ParsedSide &Side, const SymbolPool &Symbols,
                 const TriageRules &Rules);

  /// \p Logging names the macros and functions to ignore.
  uint64_t hashEffects(const Body &Code, const NameSet &Logging);
  /// True if the function stores nothing outside itself, nor do its callees.
  bool isPure(Symbol Function);

  const SymbolPool &Symbols;

private:
  const TriageRules &Rules;
  std::map<Symbol, const Body *> ByName;
  std::map<Symbol, bool> Purity;
};

} // namespace kreach
