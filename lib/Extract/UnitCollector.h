// Turns a parsed unit into its own facts and a pack of new shared items.
#pragma once

#include "SourceLog.h"
#include <llvm/ADT/BitVector.h>
#include <llvm/ADT/DenseSet.h>

namespace clang {
class ASTContext;
class Decl;
class DeclaratorDecl;
} // namespace clang

namespace kreach {

/// The part of an AST and its SourceLog that one unit consists of.
struct ParsedUnit {
  /// Those that asPossibleDefinition picks, in the order of the text.
  std::vector<const clang::DeclaratorDecl *> Declarations;
  /// Of SourceLog::bodies.
  std::vector<uint32_t> Bodies;
  /// Those of Bodies that would expand otherwise in this unit.
  llvm::DenseSet<uint32_t> DifferingBodies;
  /// Of SourceLog::sources.
  llvm::BitVector Sources;

  /// What Clang itself declares has no source, and is in every unit.
  bool includes(uint32_t Source) const {
    return Source == None || (Source < Sources.size() && Sources[Source]);
  }
};

struct CollectedUnit {
  SymbolPool Symbols;
  Facts Unit, Pack;
  /// Why something shared does not hold here. The facts are then of no use.
  std::string Conflict;
};

struct CollectorSettings {
  TreeRoots Roots;
  SourceHasher &Hasher;
  /// The keys of the items that are in a pack already.
  const llvm::DenseSet<uint64_t> &Stored;
};

/// The keys of what has been made from one AST's shared declarations.
using ItemKeys = llvm::DenseMap<const clang::Decl *, uint64_t>;

/// Call at the opening brace of each function.
void noteBody(const clang::Decl &Declared, SourceLog &Log);

/// Null for a declaration that adds nothing to the facts.
const clang::DeclaratorDecl *asPossibleDefinition(const clang::Decl &Declared);

void collectUnit(clang::ASTContext &AST, const SourceLog &Log,
                 const ParsedUnit &Parsed, const CollectorSettings &Settings,
                 ItemKeys &Made, CollectedUnit &Out);

} // namespace kreach
