#include "Lowering.h"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/SourceManager.h>

namespace kreach {
namespace {

NodeKind operatorOf(clang::BinaryOperatorKind Opcode) {
  switch (Opcode) {
  case clang::BO_Add:
    return NodeKind::Add;
  case clang::BO_Sub:
    return NodeKind::Subtract;
  case clang::BO_Mul:
    return NodeKind::Multiply;
  case clang::BO_Div:
    return NodeKind::Divide;
  case clang::BO_Rem:
    return NodeKind::Remainder;
  case clang::BO_Shl:
    return NodeKind::ShiftLeft;
  case clang::BO_Shr:
    return NodeKind::ShiftRight;
  case clang::BO_And:
    return NodeKind::And;
  case clang::BO_Or:
    return NodeKind::Or;
  case clang::BO_Xor:
    return NodeKind::Xor;
  case clang::BO_LT:
    return NodeKind::Less;
  case clang::BO_GT:
    return NodeKind::Greater;
  case clang::BO_LE:
    return NodeKind::LessEqual;
  case clang::BO_GE:
    return NodeKind::GreaterEqual;
  case clang::BO_EQ:
    return NodeKind::Equal;
  default:
    return NodeKind::NotEqual;
  }
}

/// Arithmetic on local integers, which inlining may turn into a constant.
bool mayFoldWhenInlined(const clang::Stmt &S) {
  if (const auto *Reference = llvm::dyn_cast<clang::DeclRefExpr>(&S))
    return Reference->getType()->isIntegerType();
  return llvm::isa<clang::IntegerLiteral, clang::ParenExpr, clang::CastExpr,
                   clang::BinaryOperator>(S) &&
         llvm::all_of(S.children(), [](const clang::Stmt *Child) {
           return mayFoldWhenInlined(*Child);
         });
}

/// Looks through what changes neither the truth of a value nor the control
/// flow.
const clang::Expr &withoutHints(const clang::Expr &Condition) {
  for (const clang::Expr *E = Condition.IgnoreParens();;
       E = E->IgnoreParens()) {
    const auto *Call = llvm::dyn_cast<clang::CallExpr>(E);
    const auto *Cast = llvm::dyn_cast<clang::ImplicitCastExpr>(E);
    if (Call && Call->getDirectCallee() &&
        Call->getDirectCallee()->getName() == "__builtin_expect")
      E = Call->getArg(0);
    else if (Cast && Cast->getSubExpr()->isKnownToHaveBooleanValue() &&
             Cast->getSubExpr()->isPRValue())
      E = Cast->getSubExpr();
    else
      return *E;
  }
}

} // namespace

Lowering::Value Lowering::value(const clang::Expr &Written) {
  using clang::Stmt;
  using llvm::cast;
  // This also resolves _Generic and __builtin_choose_expr.
  const clang::Expr &E = *Written.IgnoreParens();
  switch (E.getStmtClass()) {
  case Stmt::IntegerLiteralClass:
    if (Words.Log.isPosition(E.getExprLoc()))
      return {};
    return folded(cast<clang::IntegerLiteral>(E).getValue().getLimitedValue(),
                  E);
  case Stmt::CharacterLiteralClass:
  case Stmt::TypeTraitExprClass:
  case Stmt::UnaryExprOrTypeTraitExprClass:
  case Stmt::OffsetOfExprClass:
    return evaluated(E);
  case Stmt::ConstantExprClass:
    return value(*cast<clang::ConstantExpr>(E).getSubExpr());
  case Stmt::StringLiteralClass:
    return string(cast<clang::StringLiteral>(E));
  case Stmt::PredefinedExprClass:
    return {emit(NodeKind::String, E)};
  case Stmt::DeclRefExprClass:
    return reference(cast<clang::DeclRefExpr>(E));
  case Stmt::MemberExprClass:
    return member(cast<clang::MemberExpr>(E));
  case Stmt::ArraySubscriptExprClass: {
    const auto &Subscript = cast<clang::ArraySubscriptExpr>(E);
    NodeId Base = operand(*Subscript.getBase());
    return {emit(NodeKind::Index, E, Base, operand(*Subscript.getIdx()))};
  }
  case Stmt::ImplicitCastExprClass:
  case Stmt::CStyleCastExprClass:
    return this->cast(cast<clang::CastExpr>(E));
  case Stmt::UnaryOperatorClass:
    return unary(cast<clang::UnaryOperator>(E));
  case Stmt::BinaryOperatorClass:
  case Stmt::CompoundAssignOperatorClass:
    return binary(cast<clang::BinaryOperator>(E));
  case Stmt::ConditionalOperatorClass:
  case Stmt::BinaryConditionalOperatorClass:
    return conditional(cast<clang::AbstractConditionalOperator>(E));
  case Stmt::CallExprClass:
    return call(cast<clang::CallExpr>(E));
  case Stmt::StmtExprClass:
    return compound(*cast<clang::StmtExpr>(E).getSubStmt(), true);
  case Stmt::CompoundLiteralExprClass: {
    uint32_t Temporary = newTemporary(E.getType());
    initialiseLocal(emitTemporary(Temporary, E),
                    *cast<clang::CompoundLiteralExpr>(E).getInitializer(),
                    E.getExprLoc());
    return {emitTemporary(Temporary, E)};
  }
  default:
    for (const Stmt *Child : E.children())
      if (const auto *Part = llvm::dyn_cast_or_null<clang::Expr>(Child))
        value(*Part);
    return {};
  }
}

NodeId Lowering::materialise(const Value &Of, const clang::Expr &E) {
  if (Of.Id != None)
    return Of.Id;
  if (!Of.Constant)
    return emit(NodeKind::Opaque, E);
  TypeFacts Type = Words.typeOf(E.getType());
  if (const auto *SizeOf = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(
          E.IgnoreParenCasts())) {
    TypeFacts Measured = Words.typeOf(SizeOf->getTypeOfArgument());
    if (Measured.Form == Shape::Record)
      Type = {Type.Form, Type.Bits, Measured.Name, Measured.Record};
  }
  NodeId Id = emitConstant(*Of.Constant, Type, E.getExprLoc());
  at(Id).Name = spellingOf(E);
  at(Id).Flags = Of.FromSizeOf ? Node::SizeOf : 0;
  return Id;
}

Lowering::Value Lowering::folded(int64_t Number, const clang::Expr &E,
                                 bool FromSizeOf) {
  TypeFacts Type = Words.typeOf(E.getType());
  return {None, wrapInteger(Number, Type.Bits, Type.Form == Shape::Signed),
          FromSizeOf};
}

Lowering::Value Lowering::evaluated(const clang::Expr &E) {
  clang::Expr::EvalResult Result;
  if (E.isValueDependent() || !E.EvaluateAsInt(Result, Words.AST))
    return {};
  if (const auto *SizeOf = llvm::dyn_cast<clang::UnaryExprOrTypeTraitExpr>(&E))
    if (const auto *Measured = SizeOf->getTypeOfArgument()->getAsRecordDecl())
      Words.OpenedRecords.insert(Measured);
  return folded(Result.Val.getInt().extOrTrunc(64).getZExtValue(), E,
                llvm::isa<clang::UnaryExprOrTypeTraitExpr>(E));
}

Lowering::Value Lowering::reference(const clang::DeclRefExpr &E) {
  if (const auto *Enumerator =
          llvm::dyn_cast<clang::EnumConstantDecl>(E.getDecl()))
    return folded(Enumerator->getInitVal().extOrTrunc(64).getZExtValue(), E);
  if (const auto *Variable = llvm::dyn_cast<clang::VarDecl>(E.getDecl()))
    return {emitVariable(*Variable, E.getLocation())};
  const clang::FunctionDecl *Function = E.getDecl()->getAsFunction();
  if (!Function)
    return {};
  NodeId Id = emit(NodeKind::Function, E);
  at(Id).Name = Words.nameOf(*Function);
  at(Id).B = Words.annotationsOf(*Function);
  return {Id};
}

Lowering::Value Lowering::member(const clang::MemberExpr &E) {
  const auto *Member = llvm::dyn_cast<clang::FieldDecl>(E.getMemberDecl());
  if (!Member)
    return {};
  const clang::MemberExpr *Outer = &E;
  while (const auto *Inner =
             llvm::dyn_cast<clang::MemberExpr>(Outer->getBase())) {
    if (Inner->getMemberDecl()->getIdentifier())
      break;
    Outer = Inner;
  }
  NodeId Base = operand(*Outer->getBase());
  Node Made =
      makeNode(NodeKind::Member, Words.typeOf(*Member), E.getMemberLoc());
  if (!Shared)
    Words.UsedRecords.insert(Member->getParent());
  Made.A = Base;
  Made.Name = Words.fieldName(*Member);
  Made.Flags = Outer->isArrow() ? Node::Arrow : 0;
  return {Out.add(Made)};
}

Lowering::Value Lowering::string(const clang::StringLiteral &E) {
  constexpr size_t LongestString = 200;
  // A header's facts leave out the strings that go through a macro (pr_fmt,
  // KBUILD_MODNAME), or each includer would have its own variant.
  if (Shared && !std::all_of(E.tokloc_begin(), E.tokloc_end(),
                             [](auto At) { return At.isFileID(); }))
    return {Out.add(makeNode(NodeKind::String, Words.typeOf(E.getType()),
                             SM.getExpansionLoc(E.getExprLoc())))};
  NodeId Id = emit(NodeKind::String, E);
  if (E.getCharByteWidth() == 1)
    at(Id).Name = Words.Symbols.intern(E.getString().take_front(LongestString));
  return {Id};
}

Lowering::Value Lowering::cast(const clang::CastExpr &E) {
  const clang::Expr &Inner = *E.getSubExpr();
  Value From = value(Inner);
  if (E.getCastKind() == clang::CK_LValueToRValue && From.Id != None &&
      at(From.Id).isPlace()) {
    at(From.Id).Flags |=
        Node::Read | (Inner.getType().isVolatileQualified() ? Node::Marked : 0);
    return From;
  }
  bool ToBoolean = E.getType()->isBooleanType();
  if (From.Constant)
    return folded(ToBoolean ? *From.Constant != 0 : *From.Constant, E,
                  From.FromSizeOf);
  if (From.Id == None || E.getType()->isVoidType())
    return {};

  TypeFacts To = Words.typeOf(E.getType()), Was = Words.typeOf(Inner.getType());
  if (ToBoolean && !Inner.isKnownToHaveBooleanValue())
    return {emit(NodeKind::NotEqual, E, From.Id,
                 emitConstant(0, Was, E.getExprLoc()))};
  if (const auto *Explicit = llvm::dyn_cast<clang::CStyleCastExpr>(&E))
    if (To.Form == Shape::Pointer &&
        Words.Log.hasUserMark(
            {Explicit->getLParenLoc(), Explicit->getRParenLoc()}))
      To.Form = Shape::UserPointer;

  bool ToInteger = E.getType()->isIntegerType(),
       WasInteger = Inner.getType()->isIntegerType();
  bool Changes =
      ToInteger != WasInteger ||
      (To.Form == Shape::UserPointer && at(From.Id).Form != Shape::UserPointer);
  if (ToInteger && WasInteger && !Inner.isKnownToHaveBooleanValue())
    Changes = To.Bits < Was.Bits ||
              (To.Form != Was.Form &&
               (To.Bits == Was.Bits || Was.Form == Shape::Signed));
  if (!Changes)
    return From;
  Node Made = makeNode(NodeKind::Cast, To, E.getExprLoc());
  Made.A = From.Id;
  return {Out.add(Made)};
}

Lowering::Value Lowering::unary(const clang::UnaryOperator &E) {
  const clang::Expr &Inner = *E.getSubExpr();
  Value From = value(Inner);
  clang::UnaryOperatorKind Opcode = E.getOpcode();
  if (Opcode == clang::UO_Minus || Opcode == clang::UO_Not ||
      Opcode == clang::UO_LNot) {
    if (From.Constant) {
      uint64_t Number = *From.Constant;
      return folded(Opcode == clang::UO_Minus ? -Number
                    : Opcode == clang::UO_Not ? ~Number
                                              : !Number,
                    E);
    }
    NodeKind Kind = Opcode == clang::UO_Minus ? NodeKind::Negate
                    : Opcode == clang::UO_Not ? NodeKind::Complement
                                              : NodeKind::Not;
    return {emit(Kind, E, materialise(From, Inner))};
  }
  bool OnFunction =
      Inner.getType()->isFunctionType() || E.getType()->isFunctionType();
  if (OnFunction || Opcode == clang::UO_Plus)
    return From;

  NodeId Id = materialise(From, Inner);
  if (Opcode == clang::UO_Deref)
    return {at(Id).is(NodeKind::AddressOf) ? at(Id).A
                                           : emit(NodeKind::Deref, E, Id)};
  if (Opcode == clang::UO_AddrOf) {
    if (at(Id).is(NodeKind::Deref))
      return {at(Id).A};
    NodeId Address = emit(NodeKind::AddressOf, E, Id), Root = Id;
    while (at(Root).is(NodeKind::Member) || at(Root).is(NodeKind::Index)) {
      Root = at(Root).A;
      if (at(Root).has(Node::Read))
        break;
    }
    if (Root != Id && at(Root).Form == Shape::UserPointer)
      at(Address).Form = Shape::UserPointer;
    return {Address};
  }
  if (!E.isIncrementDecrementOp())
    return {};
  at(Id).Flags |= Node::Read;
  NodeId One = emitConstant(1, Words.typeOf(Words.AST.IntTy), E.getExprLoc());
  NodeId Sum =
      emit(E.isIncrementOp() ? NodeKind::Add : NodeKind::Subtract, E, Id, One);
  NodeId Assign = emitAssign(Id, Sum, E.getExprLoc());
  return {E.isPostfix() ? Id : Assign};
}

std::optional<Lowering::Value>
Lowering::container(const clang::BinaryOperator &E) {
  const auto *Offset =
      llvm::dyn_cast<clang::OffsetOfExpr>(E.getRHS()->IgnoreParenCasts());
  if (E.getOpcode() != clang::BO_Sub || !Offset ||
      !E.getType()->isPointerType() || Offset->getNumComponents() == 0)
    return std::nullopt;
  const clang::FieldDecl *Member = nullptr;
  for (unsigned I = Offset->getNumComponents(); I--;)
    if (const clang::OffsetOfNode &Part = Offset->getComponent(I);
        Part.getKind() == clang::OffsetOfNode::Field &&
        Part.getField()->getIdentifier())
      Member = Part.getField();
  if (!Member)
    return std::nullopt;
  NodeId Inner = operand(*E.getLHS());
  Node Made = makeNode(NodeKind::Container,
                       Words.typeOf(Words.AST.getPointerType(
                           Offset->getTypeSourceInfo()->getType())),
                       E.getExprLoc());
  Made.A = Inner;
  Made.Name = Words.fieldName(*Member);
  return Value{Out.add(Made)};
}

Lowering::Value Lowering::binary(const clang::BinaryOperator &E) {
  const clang::Expr &LHS = *E.getLHS(), &RHS = *E.getRHS();
  if (E.isLogicalOp())
    return logical(E);
  if (E.isCommaOp()) {
    value(LHS);
    return value(RHS);
  }
  if (E.isAssignmentOp()) {
    NodeId From = operand(RHS), Place = operand(LHS);
    if (E.isCompoundAssignmentOp()) {
      at(Place).Flags |= Node::Read;
      From = emit(operatorOf(E.getOpForCompoundAssignment(E.getOpcode())), E,
                  Place, From);
    }
    at(Place).Flags |= LHS.getType().isVolatileQualified() ? Node::Marked : 0;
    return {emitAssign(Place, From, E.getOperatorLoc())};
  }
  if (std::optional<Value> Outer = container(E))
    return *Outer;

  NodeKind Kind = operatorOf(E.getOpcode());
  Value Left = value(LHS), Right = value(RHS);
  bool Scales = E.isAdditiveOp() && LHS.getType()->isPointerType() &&
                !LHS.getType()->isVoidPointerType();
  if (Left.Constant && Right.Constant && !Scales &&
      Words.typeOf(LHS.getType()).Bits <= 64)
    if (auto Number = foldBinary(Kind, *Left.Constant, *Right.Constant,
                                 LHS.getType()->isSignedIntegerType()))
      return folded(*Number, E, Left.FromSizeOf || Right.FromSizeOf);
  NodeId A = materialise(Left, LHS), B = materialise(Right, RHS),
         Id = emit(Kind, E, A, B);
  if (at(A).Form == Shape::UserPointer && E.getType()->isPointerType())
    at(Id).Form = Shape::UserPointer;
  return {Id};
}

Lowering::Value Lowering::logical(const clang::BinaryOperator &E) {
  Label IfTrue = Out.newLabel(), IfFalse = Out.newLabel(), End = Out.newLabel();
  if (std::optional<bool> Fixed = branch(E, IfTrue, IfFalse)) {
    Out.start(IfTrue);
    Out.start(IfFalse);
    return folded(*Fixed, E);
  }
  uint32_t Result = newTemporary(E.getType());
  for (Label Arm : {IfTrue, IfFalse}) {
    Out.start(Arm);
    NodeId Truth =
        emitConstant(Arm == IfTrue, Words.typeOf(E.getType()), E.getExprLoc());
    emitAssign(emitTemporary(Result, E), Truth, E.getExprLoc());
    Out.jump(End);
  }
  Out.start(End);
  return {emitTemporary(Result, E, Node::Read)};
}

Lowering::Value
Lowering::conditional(const clang::AbstractConditionalOperator &E) {
  Label IfTrue = Out.newLabel(), IfFalse = Out.newLabel(), End = Out.newLabel();
  std::optional<Value> Common;
  if (const auto *Short =
          llvm::dyn_cast<clang::BinaryConditionalOperator>(&E)) {
    Common = value(*Short->getCommon());
    if (Common->Constant)
      return *Common->Constant ? *Common : value(*E.getFalseExpr());
    Common->Id = materialise(*Common, *Short->getCommon());
    branchOnNode(Common->Id, IfTrue, IfFalse);
  } else if (std::optional<bool> Fixed =
                 branch(*E.getCond(), IfTrue, IfFalse)) {
    Out.start(IfTrue);
    Out.start(IfFalse);
    return value(*Fixed ? *E.getTrueExpr() : *E.getFalseExpr());
  }

  uint32_t Result =
      E.getType()->isVoidType() ? None : newTemporary(E.getType());
  for (Label Arm : {IfTrue, IfFalse}) {
    Out.start(Arm);
    const clang::Expr &Chosen =
        Arm == IfTrue ? *E.getTrueExpr() : *E.getFalseExpr();
    NodeId From = Arm == IfTrue && Common ? Common->Id : operand(Chosen);
    if (Result != None)
      emitAssign(emitTemporary(Result, E), From, E.getExprLoc());
    Out.jump(End);
  }
  Out.start(End);
  return {Result == None ? None : emitTemporary(Result, E, Node::Read)};
}

std::optional<Lowering::Value> Lowering::builtin(const clang::CallExpr &E,
                                                 llvm::StringRef Name) {
  if (Name == "__builtin_expect")
    return value(*E.getArg(0));
  if (Name == "__builtin_unreachable") {
    Out.stop();
    return Value();
  }
  Value Known = evaluated(E);
  if (Name == "__builtin_constant_p" && Known.Constant == 0) {
    const clang::FunctionDecl *Function = Defined.getAsFunction();
    if (Function && Function->isInlineSpecified() &&
        mayFoldWhenInlined(*E.getArg(0)))
      return Value();
  }
  if (Known.Constant || E.isUnevaluatedBuiltinCall(Words.AST))
    return Known;
  return std::nullopt;
}

Lowering::Value Lowering::call(const clang::CallExpr &E) {
  const clang::FunctionDecl *Callee = E.getDirectCallee();
  // A call that the compiler must prove dead: BUILD_BUG_ON.
  if (Callee && Callee->hasAttr<clang::ErrorAttr>())
    return {};
  if (Callee && Callee->getName().starts_with("__builtin_"))
    if (std::optional<Value> Known = builtin(E, Callee->getName()))
      return *Known;

  NodeId Target = operand(*E.getCallee());
  std::vector<NodeId> Arguments;
  for (const clang::Expr *Argument : E.arguments())
    Arguments.push_back(operand(*Argument));
  // The signature that the call uses, after any cast.
  if (!at(Target).is(NodeKind::Function) &&
      at(Target).Form != Shape::FunctionPointer) {
    Node Recast =
        makeNode(NodeKind::Cast, Words.typeOf(E.getCallee()->getType()),
                 E.getBeginLoc());
    Recast.A = Target;
    Target = Out.add(Recast);
  }
  Node Made =
      makeNode(NodeKind::Call,
               Callee ? Words.typeOf(*Callee) : Words.typeOf(E.getType()),
               E.getCallee()->IgnoreParenImpCasts()->getExprLoc());
  Made.A = Target;
  Made.B = Out.addArguments(Arguments);
  Made.Name = at(Target).is(NodeKind::Function) ? at(Target).Name : 0;
  NodeId Id = Out.add(Made);
  if (Callee && Callee->isNoReturn())
    Out.stop();
  return {Id};
}

void Lowering::branchOnNode(NodeId Condition, Label IfTrue, Label IfFalse) {
  Out.leave(Block::Exit::Branch, Condition, {{IfTrue}, {IfFalse}});
}

std::optional<bool> Lowering::branch(const clang::Expr &Written, Label IfTrue,
                                     Label IfFalse) {
  const clang::Expr &E = withoutHints(Written);
  if (const auto *Unary = llvm::dyn_cast<clang::UnaryOperator>(&E);
      Unary && Unary->getOpcode() == clang::UO_LNot) {
    std::optional<bool> Fixed =
        branch(*Unary->getSubExpr(), /*IfTrue=*/Label(IfFalse),
               /*IfFalse=*/Label(IfTrue));
    return Fixed ? std::optional(!*Fixed) : std::nullopt;
  }
  if (const auto *Binary = llvm::dyn_cast<clang::BinaryOperator>(&E);
      Binary && Binary->isLogicalOp()) {
    bool Decisive = Binary->getOpcode() == clang::BO_LOr;
    Label Rest = Out.newLabel();
    std::optional<bool> Left = branch(
        *Binary->getLHS(), Decisive ? IfTrue : Rest, Decisive ? Rest : IfFalse);
    if (Left == Decisive)
      return Left;
    Out.start(Rest);
    std::optional<bool> Right = branch(*Binary->getRHS(), IfTrue, IfFalse);
    return Left || Right == Decisive ? Right : std::nullopt;
  }
  Value Condition = value(E);
  if (!Condition.Constant) {
    branchOnNode(materialise(Condition, E), IfTrue, IfFalse);
    return std::nullopt;
  }
  Out.jump(*Condition.Constant ? IfTrue : IfFalse);
  return *Condition.Constant != 0;
}

} // namespace kreach
