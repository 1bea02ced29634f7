#include "Lowering.h"
#include "kreach/Support/Text.h"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/Support/SaveAndRestore.h>

namespace kreach {
namespace {

template <typename Test>
bool anyWithin(const clang::Stmt *S, const Test &Matches) {
  return S && (Matches(*S) ||
               llvm::any_of(S->children(), [&](const clang::Stmt *Child) {
                 return anyWithin(Child, Matches);
               }));
}

bool canBeJumpedInto(const clang::Stmt *S) {
  return anyWithin(S, [](const clang::Stmt &Inner) {
    return llvm::isa<clang::LabelStmt, clang::SwitchCase>(Inner);
  });
}

/// Other static locals are counters, lock keys and strings.
bool pointsElsewhere(const clang::VarDecl &Variable) {
  return anyWithin(Variable.getInit(), [&](const clang::Stmt &S) {
    const auto *Reference = llvm::dyn_cast<clang::DeclRefExpr>(&S);
    return Reference && Reference->getDecl() != &Variable &&
           !Reference->isNonOdrUse() &&
           llvm::isa<clang::VarDecl, clang::FunctionDecl>(Reference->getDecl());
  });
}

std::string templateOf(const clang::GCCAsmStmt &S) {
#if LLVM_VERSION_MAJOR >= 21
  return S.getAsmString();
#else
  return S.getAsmString()->getString().str();
#endif
}

} // namespace

void Lowering::statement(const clang::Stmt *S) {
  using clang::Stmt;
  using llvm::cast;
  if (!S)
    return;
  switch (S->getStmtClass()) {
  case Stmt::CompoundStmtClass:
    compound(*cast<clang::CompoundStmt>(S), false);
    return;
  case Stmt::DeclStmtClass:
    for (const clang::Decl *Declared : cast<clang::DeclStmt>(S)->decls())
      if (const auto *Variable = llvm::dyn_cast<clang::VarDecl>(Declared))
        declare(*Variable);
    return;
  case Stmt::IfStmtClass:
    return ifStatement(*cast<clang::IfStmt>(S));
  case Stmt::WhileStmtClass:
    return loop(cast<clang::WhileStmt>(S)->getCond(),
                cast<clang::WhileStmt>(S)->getBody(), nullptr, true);
  case Stmt::DoStmtClass:
    return loop(cast<clang::DoStmt>(S)->getCond(),
                cast<clang::DoStmt>(S)->getBody(), nullptr, false);
  case Stmt::ForStmtClass: {
    const auto &For = *cast<clang::ForStmt>(S);
    llvm::SaveAndRestore Inner(Scope, S);
    size_t Kept = Cleanups.size();
    statement(For.getInit());
    loop(For.getCond(), For.getBody(), For.getInc(), true);
    return closeScope(Kept, For.getEndLoc());
  }
  case Stmt::SwitchStmtClass:
    return switchStatement(*cast<clang::SwitchStmt>(S));
  case Stmt::CaseStmtClass:
  case Stmt::DefaultStmtClass:
    Out.start(labelOf(S));
    return statement(cast<clang::SwitchCase>(S)->getSubStmt());
  case Stmt::LabelStmtClass:
    Out.start(labelOf(cast<clang::LabelStmt>(S)->getDecl()));
    return statement(cast<clang::LabelStmt>(S)->getSubStmt());
  case Stmt::AttributedStmtClass:
    return statement(cast<clang::AttributedStmt>(S)->getSubStmt());
  case Stmt::GotoStmtClass:
    return gotoStatement(*cast<clang::GotoStmt>(S));
  case Stmt::IndirectGotoStmtClass: {
    value(*cast<clang::IndirectGotoStmt>(S)->getTarget());
    std::vector<Successor> Everywhere;
    anyWithin(Defined.getBody(), [&](const Stmt &Inner) {
      if (const auto *Target = llvm::dyn_cast<clang::LabelStmt>(&Inner))
        Everywhere.push_back({labelOf(Target->getDecl())});
      return false;
    });
    return Out.leave(Block::Exit::Jump, None, Everywhere);
  }
  case Stmt::BreakStmtClass:
  case Stmt::ContinueStmtClass:
    if (JumpTarget Target = llvm::isa<clang::BreakStmt>(S) ? Break : Continue;
        Target.To != None) {
      runCleanups(Target.CleanupsKept, S->getBeginLoc());
      Out.jump(Target.To);
    }
    return;
  case Stmt::ReturnStmtClass:
    return returnStatement(*cast<clang::ReturnStmt>(S));
  case Stmt::GCCAsmStmtClass:
    return assembly(*cast<clang::GCCAsmStmt>(S));
  default:
    if (const auto *E = llvm::dyn_cast<clang::Expr>(S))
      value(*E);
  }
}

Lowering::Value Lowering::compound(const clang::CompoundStmt &S,
                                   bool HasValue) {
  llvm::SaveAndRestore<const clang::Stmt *> Inner(Scope, &S);
  size_t Kept = Cleanups.size();
  Value Result;
  for (const clang::Stmt *Part : S.body()) {
    while (const auto *Labelled = llvm::dyn_cast<clang::LabelStmt>(Part)) {
      Out.start(labelOf(Labelled->getDecl()));
      Part = Labelled->getSubStmt();
    }
    if (const auto *E = llvm::dyn_cast<clang::Expr>(Part))
      Result = value(*E);
    else
      statement(Part);
  }
  closeScope(Kept, S.getRBracLoc());
  return HasValue ? Result : Value();
}

void Lowering::declare(const clang::VarDecl &Variable) {
  clang::SourceLocation At = Variable.getLocation();
  if (!Variable.hasLocalStorage()) {
    const auto *Section = Variable.getAttr<clang::SectionAttr>();
    if (!(Section && Section->getName().starts_with(".discard")) &&
        pointsElsewhere(Variable))
      initialise(emitVariable(Variable, At), *Variable.getInit(), At);
    return;
  }
  if (const clang::Expr *Init = Variable.getInit()) {
    if (llvm::isa<clang::InitListExpr>(Init)) {
      initialiseLocal(emitVariable(Variable, At), *Init, At);
    } else {
      NodeId From = operand(*Init);
      emitAssign(emitVariable(Variable, At), From, At, Node::Initial);
    }
  }
  if (Variable.hasAttr<clang::CleanupAttr>())
    Cleanups.push_back({&Variable, Scope});
}

void Lowering::runCleanups(size_t Kept, clang::SourceLocation At) {
  for (size_t I = Cleanups.size(); I > Kept; --I) {
    const clang::VarDecl &Variable = *Cleanups[I - 1].Variable;
    const clang::FunctionDecl &Function =
        *Variable.getAttr<clang::CleanupAttr>()->getFunctionDecl();
    Node Callee =
        makeNode(NodeKind::Function, Words.typeOf(Function.getType()), At);
    Callee.Name = Words.nameOf(Function);
    Callee.B = Words.annotationsOf(Function);
    Node Address = makeNode(
        NodeKind::AddressOf,
        Words.typeOf(Words.AST.getPointerType(Variable.getType())), At);
    Address.A = emitVariable(Variable, At);
    Node Call = makeNode(NodeKind::Call, {}, At);
    Call.A = Out.add(Callee);
    Call.B = Out.addArguments({Out.add(Address)});
    Call.Name = Callee.Name;
    Call.Flags = Node::Cleanup;
    Out.add(Call);
  }
}

void Lowering::closeScope(size_t Kept, clang::SourceLocation At) {
  runCleanups(Kept, At);
  Cleanups.resize(Kept);
}

Lowering::Label Lowering::labelOf(const void *Key) {
  auto [Known, IsNew] = Labels.try_emplace(Key);
  if (IsNew)
    Known->second = Out.newLabel();
  return Known->second;
}

void Lowering::noteOptions(const clang::Expr &Condition,
                           const clang::Stmt &Guarded) {
  const auto *Both =
      llvm::dyn_cast<clang::BinaryOperator>(Condition.IgnoreParenImpCasts());
  if (Both && Both->getOpcode() == clang::BO_LAnd) {
    noteOptions(*Both->getLHS(), Guarded);
    return noteOptions(*Both->getRHS(), Guarded);
  }
  if (!llvm::isa<clang::IntegerLiteral>(Condition.IgnoreParenImpCasts()))
    return;
  llvm::StringRef Text = Words.Symbols[spellingOf(Condition)];
  if (Text.consume_front("IS_ENABLED(CONFIG_") && Text.consume_back(")"))
    Out.Code.Options.push_back({Words.Symbols.intern(Text),
                                Words.lineOf(Guarded.getBeginLoc()),
                                Words.lineOf(Guarded.getEndLoc())});
}

void Lowering::ifStatement(const clang::IfStmt &S) {
  Label Then = Out.newLabel(), Else = Out.newLabel(), End = Out.newLabel();
  if (S.getIfLoc().isFileID())
    noteOptions(*S.getCond(), *S.getThen());
  std::optional<bool> Fixed = branch(*S.getCond(), Then, Else);
  Out.start(Then);
  if (Fixed != false || canBeJumpedInto(S.getThen()))
    statement(S.getThen());
  Out.jump(End);
  Out.start(Else);
  if (Fixed != true || canBeJumpedInto(S.getElse()))
    statement(S.getElse());
  Out.start(End);
}

void Lowering::loop(const clang::Expr *Condition, const clang::Stmt *Repeated,
                    const clang::Expr *Step, bool TestsFirst) {
  Label Test = Out.newLabel(), Top = Out.newLabel(), Next = Out.newLabel(),
        End = Out.newLabel();
  Out.start(Test);
  if (Condition && TestsFirst)
    branch(*Condition, Top, End);
  Out.start(Top);
  {
    llvm::SaveAndRestore InnerBreak(Break, {End, Cleanups.size()}),
        InnerContinue(Continue, {Next, Cleanups.size()});
    statement(Repeated);
  }
  Out.start(Next);
  statement(Step);
  if (TestsFirst)
    Out.jump(Test);
  else
    branch(*Condition, Top, End);
  Out.start(End);
}

void Lowering::switchStatement(const clang::SwitchStmt &S) {
  Value Condition = value(*S.getCond());
  Label End = Out.newLabel(), Default = End;
  std::vector<const clang::CaseStmt *> Cases;
  for (const clang::SwitchCase *Case = S.getSwitchCaseList(); Case;
       Case = Case->getNextSwitchCase()) {
    if (const auto *Valued = llvm::dyn_cast<clang::CaseStmt>(Case))
      Cases.push_back(Valued);
    else
      Default = labelOf(Case);
  }

  std::vector<Successor> Ways;
  for (const clang::CaseStmt *Case : llvm::reverse(Cases)) {
    const clang::Expr &LowText = *Case->getLHS(),
                      &HighText = Case->getRHS() ? *Case->getRHS() : LowText;
    Value Low = evaluated(LowText), High = evaluated(HighText);
    if (!Condition.Constant) {
      NodeId First = materialise(Low, LowText);
      Ways.push_back({labelOf(Case), First,
                      Case->getRHS() ? materialise(High, HighText) : First});
    } else if (Low.Constant <= Condition.Constant &&
               Condition.Constant <= High.Constant) {
      Default = labelOf(Case);
    }
  }
  Ways.push_back({Default});
  if (Condition.Constant)
    Out.jump(Default);
  else
    Out.leave(Block::Exit::Switch, materialise(Condition, *S.getCond()), Ways);

  llvm::SaveAndRestore InnerBreak(Break, {End, Cleanups.size()});
  statement(S.getBody());
  Out.start(End);
}

void Lowering::gotoStatement(const clang::GotoStmt &S) {
  const clang::Stmt *Target = S.getLabel()->getStmt();
  size_t Kept = Cleanups.size();
  while (Kept &&
         !anyWithin(Cleanups[Kept - 1].Scope,
                    [&](const clang::Stmt &Inner) { return &Inner == Target; }))
    --Kept;
  runCleanups(Kept, S.getGotoLoc());
  Out.jump(labelOf(S.getLabel()));
}

void Lowering::returnStatement(const clang::ReturnStmt &S) {
  Node Made = makeNode(NodeKind::Return, {}, S.getReturnLoc());
  Made.A = S.getRetValue() ? operand(*S.getRetValue()) : None;
  runCleanups(0, S.getReturnLoc());
  Out.add(Made);
  Out.stop();
}

void Lowering::assembly(const clang::GCCAsmStmt &S) {
  std::vector<NodeId> Inputs, Outputs;
  for (unsigned I = 0; I < S.getNumInputs(); ++I)
    // Constants here are line numbers and flags, which would make moved code
    // look changed.
    if (Value Input = value(*S.getInputExpr(I));
        Input.Id != None && !at(Input.Id).is(NodeKind::String)) {
      at(Input.Id).Flags |= at(Input.Id).isPlace() ? Node::Read : 0;
      Inputs.push_back(Input.Id);
    }
  for (unsigned I = 0; I < S.getNumOutputs(); ++I) {
    Outputs.push_back(operand(*S.getOutputExpr(I)));
    if (S.isOutputPlusConstraint(I)) {
      at(Outputs.back()).Flags |= Node::Read;
      Inputs.push_back(Outputs.back());
    }
  }
  Node Made = makeNode(NodeKind::Asm, {}, S.getAsmLoc());
  Made.B = Out.addArguments(Inputs);
  if (!Shared && S.getAsmLoc().isFileID())
    Made.Name =
        Words.Symbols.intern(fmt::format("{:x}", hashBytes(templateOf(S))));
  NodeId Id = Out.add(Made);
  for (NodeId Place : Outputs) {
    at(Place).Flags |= at(Place).is(NodeKind::Local) ? 0 : Node::Marked;
    emitAssign(Place, Id, S.getAsmLoc());
  }
  if (!S.isAsmGoto())
    return;
  std::vector<Successor> Ways = {{Out.newLabel()}};
  for (const clang::AddrLabelExpr *Target : S.labels())
    Ways.push_back({labelOf(Target->getLabel())});
  Out.leave(Block::Exit::Jump, None, Ways);
  Out.start(Ways[0].Block);
}

} // namespace kreach
