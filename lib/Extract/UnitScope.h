// Keeps the units of a ParseBatch from seeing each other's names.
//
// What shared headers declare stays in one file scope, so that a name has one
// meaning in all of them, and a second meaning is an error. For a unit's own
// text, the functions, variables, typedefs and enumerators of headers that it
// does not include are taken out of that scope, each when its name is first
// lexed. Afterwards the scope is put back as it was.
#pragma once

#include "UnitCollector.h"
#include <llvm/ADT/MapVector.h>

namespace clang {
class IdentifierResolver;
class NamedDecl;
class Scope;
} // namespace clang

namespace kreach {

class UnitScope {
public:
  UnitScope(clang::IdentifierResolver &Resolver, clang::Scope &FileScope,
            const SourceLog &Log, const ParsedUnit &Unit)
      : Resolver(Resolver), FileScope(FileScope), Log(Log), Unit(Unit) {}

  /// Call for each name in the unit's own text, before the parser gets it.
  void see(clang::IdentifierInfo &Name);
  /// Call when the unit has included more.
  void reveal();
  /// Call for each declaration in the unit's own text.
  void own(clang::Decl &Declared) { Own.push_back(&Declared); }
  /// Forgets the unit's own text.
  void restore();

  /// Why the unit's names cannot be kept apart.
  std::string Conflict;

private:
  using Declarations = llvm::SmallVector<clang::NamedDecl *, 2>;

  Declarations inFileScope(clang::IdentifierInfo &Name) const;
  clang::NamedDecl *latestIncluded(clang::NamedDecl &Shared);
  void add(clang::NamedDecl &Declared);
  void remove(clang::NamedDecl &Declared);

  clang::IdentifierResolver &Resolver;
  clang::Scope &FileScope;
  const SourceLog &Log;
  const ParsedUnit &Unit;
  llvm::MapVector<clang::IdentifierInfo *, Declarations> Before;
  std::vector<clang::NamedDecl *> Hidden;
  std::vector<clang::Decl *> Own;
};

} // namespace kreach
