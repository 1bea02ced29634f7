// The places where an #include looked before it found its file. A header that
// appears in one of them hides the old one, so each is an input of the unit.
#pragma once

#include "kreach/Facts/Facts.h"
#include "kreach/Facts/TreeRoots.h"
#include <deque>
#include <llvm/ADT/DenseMap.h>
#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/ADT/StringMap.h>

namespace kreach {

class FailedLookups {
public:
  /// One #include or __has_include.
  struct Lookup {
    Symbol Name = 0;
    /// The includer's directory, if the name is in quotes.
    Symbol Beside = 0;
    /// An #include_next does not stop at the first file of its name.
    bool IsNext = false;
  };
  /// The first part of a path that does not exist. It stands for all below it.
  struct Absence {
    SourceFile Stored;
    uint64_t Key = 0;
  };

  explicit FailedLookups(const TreeRoots &Roots) : Roots(Roots) {}

  Lookup describe(std::string_view Name, std::string_view Beside, bool IsNext) {
    return {Names.intern(Name), Names.intern(Beside), IsNext};
  }
  /// Takes the search path from the next unit's command.
  void searchAs(const std::vector<std::string> &Arguments,
                const fs::path &Directory);
  void forEach(const Lookup &Made,
               llvm::function_ref<void(const Absence &)> Visit);

private:
  /// Null if the path exists.
  const Absence *absenceOf(const fs::path &Path);

  const TreeRoots &Roots;
  SymbolPool Names;
  /// Of the directories, the first QuoteOnly serve only names in quotes.
  std::vector<Symbol> SearchPath;
  size_t QuoteOnly = 0;
  std::deque<Absence> Absences;
  llvm::StringMap<const Absence *> ByPath;
  llvm::DenseMap<std::pair<Symbol, Symbol>, const Absence *> ByPlace;
};

} // namespace kreach
