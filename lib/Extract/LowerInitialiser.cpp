#include "Lowering.h"
#include <clang/AST/ASTContext.h>

namespace kreach {
namespace {

bool canHoldPointer(clang::QualType Type) {
  const clang::Type *Element = Type->getBaseElementTypeUnsafe();
  const clang::RecordDecl *Declared = Element->getAsRecordDecl();
  if (!Declared)
    return Element->isPointerType();
  return llvm::any_of(Declared->fields(), [](const clang::FieldDecl *Member) {
    return canHoldPointer(Member->getType());
  });
}

bool isLeftOut(const clang::Expr *Init) {
  return !Init ||
         llvm::isa<clang::ImplicitValueInitExpr, clang::NoInitExpr>(Init);
}

} // namespace

void Lowering::initialise(NodeId Place, const clang::Expr &Init,
                          clang::SourceLocation At) {
  const clang::Expr *E = Init.IgnoreParenImpCasts();
  if (const auto *Literal = llvm::dyn_cast<clang::CompoundLiteralExpr>(E);
      Literal && Init.getType()->isRecordType())
    E = Literal->getInitializer();
  if (const auto *Update = llvm::dyn_cast<clang::DesignatedInitUpdateExpr>(E)) {
    initialise(Place, *Update->getBase(), At);
    E = Update->getUpdater();
  }
  const auto *List = llvm::dyn_cast<clang::InitListExpr>(E);
  if (!List)
    emitAssign(Place, operand(Init), At, Node::Initial);
  else if (List->getType()->isRecordType())
    initialiseRecord(Place, *List);
  else if (List->getType()->isArrayType() && !List->isStringLiteralInit())
    initialiseArray(Place, *List);
  else if (List->getNumInits() && !isLeftOut(List->getInit(0)))
    initialise(Place, *List->getInit(0), At);
}

void Lowering::initialiseLocal(NodeId Place, const clang::Expr &Init,
                               clang::SourceLocation At) {
  // Whatever a list does not name is zero.
  if (llvm::isa<clang::InitListExpr>(Init))
    emitAssign(Place, emitConstant(0, Words.typeOf(Words.AST.IntTy), At), At,
               Node::Initial);
  initialise(Place, Init, At);
}

void Lowering::initialiseRecord(NodeId Place, const clang::InitListExpr &List) {
  const clang::RecordDecl &Declared = *List.getType()->getAsRecordDecl();
  unsigned Next = 0;
  for (const clang::FieldDecl *Member : Declared.fields()) {
    if (Member->isUnnamedBitField() ||
        (Declared.isUnion() && Member != List.getInitializedFieldInUnion()))
      continue;
    if (Next == List.getNumInits())
      break;
    const clang::Expr *Init = List.getInit(Next++);
    if (isLeftOut(Init))
      continue;
    NodeId Part = Place;
    if (!Member->isAnonymousStructOrUnion()) {
      Node Made =
          makeNode(NodeKind::Member, Words.typeOf(*Member), Init->getExprLoc());
      Made.A = Place;
      Made.Name = Words.fieldName(*Member);
      Made.Flags = Node::Initial;
      Part = Out.add(Made);
    }
    initialise(Part, *Init, Init->getExprLoc());
  }
}

void Lowering::initialiseArray(NodeId Place, const clang::InitListExpr &List) {
  // Fonts, firmware and CRC tables say nothing about the program.
  constexpr unsigned LongestDataTable = 256;
  if (List.getNumInits() > LongestDataTable && !canHoldPointer(List.getType()))
    return;

  llvm::SmallDenseMap<int64_t, const clang::Expr *> Designators;
  if (const clang::InitListExpr *Written = List.getSyntacticForm())
    for (const clang::Expr *Init : Written->inits())
      if (const auto *Designated =
              llvm::dyn_cast_or_null<clang::DesignatedInitExpr>(Init);
          Designated && Designated->getDesignator(0)->isArrayDesignator()) {
        const clang::Expr *Position =
            Designated->getArrayIndex(*Designated->getDesignator(0));
        Designators[evaluated(*Position).Constant.value_or(-1)] = Position;
      }

  TypeFacts Element =
      Words.typeOf(List.getType()->getAsArrayTypeUnsafe()->getElementType());
  for (unsigned I = 0; I < List.getNumInits(); ++I) {
    const clang::Expr *Init = List.getInit(I);
    if (isLeftOut(Init) || (I && Init == List.getInit(I - 1)))
      continue;
    Node Made = makeNode(NodeKind::Index, Element, Init->getExprLoc());
    Made.A = Place;
    Made.B = emitConstant(I, Words.typeOf(Words.AST.IntTy), Init->getExprLoc());
    Made.Flags = Node::Initial;
    if (const clang::Expr *Position = Designators.lookup(I))
      at(Made.B).Name = spellingOf(*Position);
    initialise(Out.add(Made), *Init, Init->getExprLoc());
  }
}

} // namespace kreach
