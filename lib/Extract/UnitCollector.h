// Turns a parsed unit into its own facts and a pack of new shared items.
//
// A header body is skipped on the guess that it expands as it did before. The
// guess is then checked against its tokens. If it was wrong for a body that the
// unit needs, the site is marked as varying and the unit must be parsed again.
#pragma once

#include "SharedItems.h"
#include "SourceLog.h"
#include <memory>

namespace clang {
class ASTConsumer;
} // namespace clang

namespace kreach {

struct CollectedUnit {
  SymbolPool Symbols;
  Facts Unit, Pack;
  bool MustParseAgain = false;
};

struct CollectorSettings {
  std::vector<fs::path> Roots;
  SourceHasher &Hasher;
  /// Null to parse every body and keep only those that the unit needs.
  SharedItems *Known;
  /// Stands for the target and the flags that change what tokens mean.
  uint64_t Dialect;
};

std::unique_ptr<clang::ASTConsumer>
makeCollector(clang::Preprocessor &PP, const CollectorSettings &Settings,
              CollectedUnit &Out);

} // namespace kreach
