// Names for Clang's files, types and declarations that every unit agrees on.
#pragma once

#include "SourceLog.h"
#include <clang/AST/Type.h>
#include <llvm/ADT/SetVector.h>

namespace clang {
class DeclaratorDecl;
class FieldDecl;
} // namespace clang

namespace kreach {

struct TypeFacts {
  Shape Form = Shape::Void;
  uint8_t Bits = 0;
  Symbol Name = 0;
  const clang::RecordDecl *Record = nullptr;
};

class Vocabulary {
public:
  /// Paths are given relative to the deepest of \p Roots that holds them,
  /// or else to the first.
  Vocabulary(clang::ASTContext &AST, const SourceLog &Log, SymbolPool &Symbols,
             std::vector<fs::path> Roots)
      : AST(AST), Log(Log), Symbols(Symbols), Roots(std::move(Roots)) {}

  Symbol fileOf(clang::SourceLocation At);
  /// The line of the outermost macro use, if \p At is in one.
  uint32_t lineOf(clang::SourceLocation At) const;

  TypeFacts typeOf(clang::QualType Type);
  /// With __user and bit-field widths; for a function, of its result.
  TypeFacts typeOf(const clang::DeclaratorDecl &Declared);
  /// 0 if it has no fixed size.
  uint32_t bytesIn(clang::QualType Type);

  /// The name that the linker sees.
  Symbol nameOf(const clang::DeclaratorDecl &Declared);
  /// See NodeKind::Function.
  Symbol annotationsOf(const clang::FunctionDecl &Declared);
  Symbol recordName(const clang::RecordDecl &Declared);
  Symbol fieldName(const clang::FieldDecl &Declared);
  Record layoutOf(const clang::RecordDecl &Defined);

  clang::ASTContext &AST;
  const SourceLog &Log;
  SymbolPool &Symbols;
  /// The records that the unit's own code has used so far.
  llvm::SetVector<const clang::RecordDecl *> UsedRecords;
  /// The records whose fields or size were asked for.
  llvm::DenseSet<const clang::RecordDecl *> OpenedRecords;

private:
  TypeFacts classify(const clang::Type &Canonical);
  Symbol signatureOf(const clang::FunctionType &Type);
  void addFields(const clang::RecordDecl &Defined, uint64_t Offset,
                 bool InUnion, Record &To);
  uint64_t paddingIn(clang::QualType Type);

  std::vector<fs::path> Roots;
  llvm::DenseMap<clang::FileID, Symbol> Files;
  llvm::DenseMap<const void *, TypeFacts> Types;
  llvm::DenseMap<const void *, Symbol> Names, Annotations;
  llvm::DenseMap<const void *, uint64_t> Paddings;
};

} // namespace kreach
