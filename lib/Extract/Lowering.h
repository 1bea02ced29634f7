// One definition's AST to a Body. It walks the tree as a code generator does,
// and not through clang::CFG, because folding constants on the way leaves most
// of what the kernel's macros expand to unvisited.
#pragma once

#include "BodyBuilder.h"
#include "Vocabulary.h"
#include <clang/AST/Expr.h>

namespace kreach {

/// Whether it is a header's inline function or unremarkable static variable.
bool isShared(const clang::DeclaratorDecl &Declared, const SourceLog &Log);

class Lowering {
public:
  /// \p Defined is a function with a body, or a variable.
  static Body lower(const clang::DeclaratorDecl &Defined, Vocabulary &Words);

private:
  using Label = BodyBuilder::Label;

  /// A constant gets its node only when something uses it.
  struct Value {
    NodeId Id = None;
    std::optional<int64_t> Constant;
    bool FromSizeOf = false;
  };

  struct Cleanup {
    const clang::VarDecl *Variable;
    const clang::Stmt *Scope;
  };

  struct JumpTarget {
    Label To = None;
    size_t CleanupsKept = 0;
  };

  Lowering(const clang::DeclaratorDecl &Defined, Vocabulary &Words);

  // Lowering.cpp
  void describe();
  void listMacros();
  Node makeNode(NodeKind Kind, const TypeFacts &Type, clang::SourceLocation At);
  NodeId emit(NodeKind Kind, const clang::Expr &From, NodeId A = None,
              NodeId B = None);
  NodeId emitConstant(int64_t Number, const TypeFacts &Type,
                      clang::SourceLocation At);
  NodeId emitVariable(const clang::VarDecl &Variable, clang::SourceLocation At);
  NodeId emitTemporary(uint32_t Temporary, const clang::Expr &For,
                       uint8_t Flags = 0);
  NodeId emitAssign(NodeId Place, NodeId From, clang::SourceLocation At,
                    uint8_t Flags = 0);
  uint32_t localOf(const clang::VarDecl &Variable);
  uint32_t newTemporary(clang::QualType Type);
  Symbol spellingOf(const clang::Expr &Constant);
  Node &at(NodeId Id) { return Out.Code.Nodes[Id]; }

  // LowerExpression.cpp
  Value value(const clang::Expr &E);
  NodeId operand(const clang::Expr &E) { return materialise(value(E), E); }
  NodeId materialise(const Value &Of, const clang::Expr &E);
  Value folded(int64_t Number, const clang::Expr &E, bool FromSizeOf = false);
  Value evaluated(const clang::Expr &E);
  Value reference(const clang::DeclRefExpr &E);
  Value member(const clang::MemberExpr &E);
  Value string(const clang::StringLiteral &E);
  Value cast(const clang::CastExpr &E);
  Value unary(const clang::UnaryOperator &E);
  Value binary(const clang::BinaryOperator &E);
  Value logical(const clang::BinaryOperator &E);
  Value conditional(const clang::AbstractConditionalOperator &E);
  Value call(const clang::CallExpr &E);
  std::optional<Value> builtin(const clang::CallExpr &E, llvm::StringRef Name);
  std::optional<Value> container(const clang::BinaryOperator &E);
  /// Returns which way it goes, if that is fixed.
  std::optional<bool> branch(const clang::Expr &E, Label IfTrue, Label IfFalse);
  void branchOnNode(NodeId Condition, Label IfTrue, Label IfFalse);

  // LowerStatement.cpp
  void statement(const clang::Stmt *S);
  Value compound(const clang::CompoundStmt &S, bool HasValue);
  void declare(const clang::VarDecl &Variable);
  void ifStatement(const clang::IfStmt &S);
  void noteOptions(const clang::Expr &Condition, const clang::Stmt &Guarded);
  void loop(const clang::Expr *Condition, const clang::Stmt *Repeated,
            const clang::Expr *Step, bool TestsFirst);
  void switchStatement(const clang::SwitchStmt &S);
  void gotoStatement(const clang::GotoStmt &S);
  void returnStatement(const clang::ReturnStmt &S);
  void assembly(const clang::GCCAsmStmt &S);
  Label labelOf(const void *Key);
  void runCleanups(size_t Kept, clang::SourceLocation At);
  void closeScope(size_t Kept, clang::SourceLocation At);

  // LowerInitialiser.cpp
  void initialise(NodeId Place, const clang::Expr &Init,
                  clang::SourceLocation At);
  void initialiseLocal(NodeId Place, const clang::Expr &Init,
                       clang::SourceLocation At);
  void initialiseRecord(NodeId Place, const clang::InitListExpr &List);
  void initialiseArray(NodeId Place, const clang::InitListExpr &List);

  const clang::DeclaratorDecl &Defined;
  Vocabulary &Words;
  const clang::SourceManager &SM;
  clang::FileID File;
  bool Shared;
  BodyBuilder Out;

  llvm::DenseMap<const clang::VarDecl *, uint32_t> Locals;
  llvm::DenseMap<const void *, Label> Labels;
  std::vector<Cleanup> Cleanups;
  const clang::Stmt *Scope = nullptr;
  JumpTarget Break, Continue;
};

} // namespace kreach
