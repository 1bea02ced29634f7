#include "Lowering.h"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/Basic/CharInfo.h>
#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Lexer.h>
#include <clang/Lex/MacroInfo.h>
#include <llvm/ADT/DenseSet.h>

namespace kreach {

bool isShared(const clang::DeclaratorDecl &Declared, const SourceLog &Log) {
  const clang::SourceManager &SM = Declared.getASTContext().getSourceManager();
  if (!Log.pathOf(SM.getFileID(SM.getExpansionLoc(Declared.getLocation())))
           .ends_with(".h"))
    return false;
  if (const clang::FunctionDecl *Function = Declared.getAsFunction())
    return Function->isInlineSpecified() &&
           (!Function->isExternallyVisible() ||
            Function->getStorageClass() == clang::SC_Extern);
  // A kept variable installs what it names; MODULE_INFO's strings name nothing.
  const auto *Variable = llvm::dyn_cast<clang::VarDecl>(&Declared);
  return !Declared.isExternallyVisible() &&
         (!Declared.hasAttr<clang::UsedAttr>() ||
          (Variable &&
           llvm::isa_and_present<clang::StringLiteral>(Variable->getInit())));
}

Lowering::Lowering(const clang::DeclaratorDecl &Defined, Vocabulary &Words)
    : Defined(Defined), Words(Words), SM(Words.AST.getSourceManager()),
      File(SM.getFileID(SM.getExpansionLoc(Defined.getLocation()))),
      Shared(isShared(Defined, Words.Log)) {}

Body Lowering::lower(const clang::DeclaratorDecl &Defined, Vocabulary &Words) {
  Lowering Self(Defined, Words);
  Self.describe();
  if (const clang::FunctionDecl *Function = Defined.getAsFunction()) {
    for (const clang::ParmVarDecl *Parameter : Function->parameters())
      Self.localOf(*Parameter);
    Self.Out.Code.Parameters = Function->getNumParams();
    Self.statement(Function->getBody());
    Self.Out.add(Self.makeNode(NodeKind::Return, {}, Function->getEndLoc()));
  } else if (const auto &Variable = llvm::cast<clang::VarDecl>(Defined);
             Variable.getInit()) {
    Self.initialise(Self.emitVariable(Variable, Variable.getLocation()),
                    *Variable.getInit(), Variable.getLocation());
  }
  if (!Self.Shared)
    Self.listMacros();
  return Self.Out.finish();
}

void Lowering::describe() {
  Definition &Head = Out.Code;
  Head.Name = Words.nameOf(Defined);
  Head.File = Words.fileOf(Defined.getLocation());
  Head.Line = Words.lineOf(Defined.getLocation());
  Head.BeginLine = std::min(Head.Line, Words.lineOf(Defined.getBeginLoc()));
  Head.EndLine = std::max(
      Head.Line,
      Words.lineOf(SM.getExpansionRange(Defined.getEndLoc()).getEnd()));
  Head.Type = Words.typeOf(Defined.getType()).Name;
  if (const auto *Section = Defined.getAttr<clang::SectionAttr>())
    Head.Section = Words.Symbols.intern(Section->getName());

  const clang::FunctionDecl *Function = Defined.getAsFunction();
  auto Set = [&](Definition::Flag Flag, bool Holds) {
    Head.Flags |= Holds ? Flag : 0;
  };
  Set(Definition::Variable, !Function);
  Set(Definition::Static, !Defined.isExternallyVisible() || Shared);
  Set(Definition::Inline, Function && Function->isInlineSpecified());
  Set(Definition::Weak, Defined.hasAttr<clang::WeakAttr>());
  Set(Definition::Shared, Shared);
  Set(Definition::AlwaysInline, Defined.hasAttr<clang::AlwaysInlineAttr>());
  Set(Definition::NoInline, Defined.hasAttr<clang::NoInlineAttr>());
  Set(Definition::Const, Defined.getType().isConstant(Words.AST));
}

void Lowering::listMacros() {
  llvm::SmallDenseSet<const clang::IdentifierInfo *, 32> Seen;
  clang::SourceRange Text =
      SM.getExpansionRange(Defined.getSourceRange()).getAsRange();
  if (SM.getFileID(Text.getBegin()) != File ||
      SM.getFileID(Text.getEnd()) != File)
    return;
  for (const WrittenMacro &Use : Words.Log.macrosIn(Text)) {
    clang::SourceLocation At = Use.Info->getDefinitionLoc();
    if (At.isValid() && Words.fileOf(At) && Seen.insert(Use.Name).second)
      Out.Code.Macros.push_back(
          {Words.Symbols.intern(Use.Name->getName()), Words.fileOf(At),
           Words.lineOf(At), Words.lineOf(Use.Info->getDefinitionEndLoc())});
  }
}

Node Lowering::makeNode(NodeKind Kind, const TypeFacts &Type,
                        clang::SourceLocation At) {
  if (Type.Record && !Shared)
    Words.UsedRecords.insert(Type.Record);
  Node Made{.Kind = Kind,
            .Form = Type.Form,
            .Bits = Type.Bits,
            .Line = Out.Code.Line,
            .Type = Type.Name};
  bool FromMacroBody = false;
  while (At.isMacroID()) {
    bool IsArgument = SM.isMacroArgExpansion(At);
    At = IsArgument ? SM.getImmediateSpellingLoc(At)
                    : SM.getImmediateExpansionRange(At).getBegin();
    FromMacroBody |= !IsArgument;
  }
  unsigned Offset = 0;
  if (At.isInvalid() || !SM.isInFileID(At, File, &Offset))
    return Made;
  Made.Line = SM.getLineNumber(File, Offset);
  if (FromMacroBody)
    Made.Macro =
        Words.Symbols.intern(SM.getBufferData(File).substr(Offset).take_while(
            [](char C) { return clang::isAsciiIdentifierContinue(C); }));
  return Made;
}

NodeId Lowering::emit(NodeKind Kind, const clang::Expr &From, NodeId A,
                      NodeId B) {
  Node Made = makeNode(Kind, Words.typeOf(From.getType()), From.getExprLoc());
  Made.A = A;
  Made.B = B;
  return Out.add(Made);
}

NodeId Lowering::emitConstant(int64_t Number, const TypeFacts &Type,
                              clang::SourceLocation At) {
  Node Made = makeNode(NodeKind::Constant, Type, At);
  Made.A = uint32_t(Number);
  Made.B = uint64_t(Number) >> 32;
  return Out.add(Made);
}

NodeId Lowering::emitVariable(const clang::VarDecl &Variable,
                              clang::SourceLocation At) {
  bool IsLocal = Variable.hasLocalStorage();
  Node Made = makeNode(IsLocal ? NodeKind::Local : NodeKind::Global,
                       Words.typeOf(Variable), At);
  if (IsLocal)
    Made.A = localOf(Variable);
  else
    Made.Name = Words.nameOf(Variable);
  return Out.add(Made);
}

NodeId Lowering::emitTemporary(uint32_t Temporary, const clang::Expr &For,
                               uint8_t Flags) {
  NodeId Id = emit(NodeKind::Local, For, Temporary);
  at(Id).Flags = Flags;
  return Id;
}

NodeId Lowering::emitAssign(NodeId Place, NodeId From, clang::SourceLocation At,
                            uint8_t Flags) {
  Node &Target = at(Place);
  Target.Flags |= Node::Written | Flags;
  Node Made =
      makeNode(NodeKind::Assign, {Target.Form, Target.Bits, Target.Type}, At);
  Made.A = Place;
  Made.B = From;
  Made.Flags = Flags;
  return Out.add(Made);
}

uint32_t Lowering::localOf(const clang::VarDecl &Variable) {
  auto [Known, IsNew] = Locals.try_emplace(&Variable, Out.Code.Locals.size());
  if (IsNew) {
    TypeFacts Type = Words.typeOf(Variable);
    Out.Code.Locals.push_back(
        {.Name = Words.Symbols.intern(withoutCounter(Variable.getName())),
         .Type = Type.Name,
         .Line = makeNode(NodeKind::Local, Type, Variable.getLocation()).Line,
         .Size = Words.bytesIn(Variable.getType()),
         .Form = Type.Form,
         .Bits = Type.Bits,
         .AddressTaken = Variable.getType()->isArrayType()});
  }
  return Known->second;
}

uint32_t Lowering::newTemporary(clang::QualType Type) {
  TypeFacts Facts = Words.typeOf(Type);
  Out.Code.Locals.push_back({.Type = Facts.Name,
                             .Line = Out.Code.Line,
                             .Size = Words.bytesIn(Type),
                             .Form = Facts.Form,
                             .Bits = Facts.Bits,
                             .AddressTaken = Type->isArrayType()});
  return Out.Code.Locals.size() - 1;
}

Symbol Lowering::spellingOf(const clang::Expr &Constant) {
  constexpr size_t LongestSpelling = 100;
  const clang::LangOptions &Language = Words.AST.getLangOpts();
  // Parentheses and casts from an enclosing macro hide what was written.
  for (const clang::Expr *E = Constant.IgnoreImpCasts();;) {
    if (llvm::isa<clang::IntegerLiteral>(E) && E->getBeginLoc().isFileID())
      return 0;
    clang::CharSourceRange Written = clang::Lexer::makeFileCharRange(
        clang::CharSourceRange::getTokenRange(E->getSourceRange()), SM,
        Language);
    if (Written.isValid() && SM.isInFileID(Written.getBegin(), File)) {
      std::string Text;
      for (char C : clang::Lexer::getSourceText(Written, SM, Language))
        if (!clang::isWhitespace(C) || !Text.ends_with(' '))
          Text += clang::isWhitespace(C) ? ' ' : C;
      bool IsBare =
          Text.find_first_not_of("-0123456789abcdefxUL") == std::string::npos &&
          !clang::isLetter(Text[0]);
      return IsBare || Text.size() > LongestSpelling
                 ? 0
                 : Words.Symbols.intern(Text);
    }
    if (const auto *Parentheses = llvm::dyn_cast<clang::ParenExpr>(E))
      E = Parentheses->getSubExpr()->IgnoreImpCasts();
    else if (const auto *Cast = llvm::dyn_cast<clang::CastExpr>(E))
      E = Cast->getSubExpr()->IgnoreImpCasts();
    else if (const auto *Enumerator = llvm::dyn_cast<clang::DeclRefExpr>(E))
      return Words.Symbols.intern(Enumerator->getDecl()->getName());
    else
      return 0;
  }
}

} // namespace kreach
