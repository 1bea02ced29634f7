// The program that an index was made from, for an update. Its tables come from
// the index, and each body from the facts when it is first asked for.
#pragma once

#include "kreach/Graph/Edit.h"
#include <llvm/ADT/STLFunctionalExtras.h>

namespace kreach {

class KernelModel;

/// One file of facts, with its own symbols.
struct FactsFile {
  SymbolPool Symbols;
  Facts Contents;

  explicit FactsFile(const fs::path &Path)
      : Contents(readFacts(Path, Symbols)) {}
};

struct FactsPlaces {
  std::function<fs::path(uint32_t Unit)> OfUnit;
  std::function<fs::path(uint64_t Key)> OfShared;
  /// Whether a unit that was not edited needs the shared item.
  std::function<bool(uint64_t Key)> IsNeededElsewhere;
};

class StoredProgram {
public:
  StoredProgram(const TableFile &Index, const KernelModel &Model,
                FactsPlaces Places);
  ~StoredProgram();

  /// As it was indexed, until apply().
  Program Linked;

  /// \p Before holds the edited units as they were indexed. \p IsWatched tells
  /// the names whose every use bears on paths. Throws NeedsLink.
  Edit compare(std::map<uint32_t, FactsFile> Before,
               llvm::function_ref<bool(Symbol)> IsWatched);
  /// Takes the new bodies out of \p Made. Throws NeedsLink.
  void apply(Edit &Made);

private:
  class Loader;
  std::unique_ptr<Loader> Self;
};

} // namespace kreach
