#include "Vocabulary.h"
#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/RecordLayout.h>
#include <clang/Basic/SourceManager.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {

Symbol Vocabulary::fileOf(clang::SourceLocation At) {
  // What the compiler itself declares, such as va_list, is nowhere.
  if (At.isInvalid())
    return 0;
  const clang::SourceManager &SM = AST.getSourceManager();
  clang::FileID File = SM.getFileID(SM.getExpansionLoc(At));
  auto [Known, IsNew] = Files.try_emplace(File);
  if (!IsNew)
    return Known->second;
  std::string_view Path = Log.pathOf(File);
  size_t Skip = 0;
  for (const fs::path &Root : Roots)
    if (size_t Length = Root.native().size();
        Path.starts_with(Root.native()) && Path.substr(Length).starts_with('/'))
      Skip = std::max(Skip, Length + 1);
  if (Skip || Path.empty() || Path.starts_with(KREACH_CLANG_RESOURCES))
    return Known->second = Symbols.intern(Path.substr(Skip));
  return Known->second = Symbols.intern(
             fs::path(Path).lexically_relative(Roots.front()).native());
}

uint32_t Vocabulary::lineOf(clang::SourceLocation At) const {
  return AST.getSourceManager().getExpansionLineNumber(At);
}

Symbol Vocabulary::signatureOf(const clang::FunctionType &Type) {
  clang::PrintingPolicy Policy = AST.getPrintingPolicy();
  Policy.AnonymousTagLocations = false;
  std::string Text =
      Type.getReturnType().getUnqualifiedType().getAsString(Policy) + "(";
  if (const auto *Prototype = llvm::dyn_cast<clang::FunctionProtoType>(&Type)) {
    for (clang::QualType Parameter : Prototype->param_types())
      Text += (Text.ends_with('(') ? "" : ", ") + Parameter.getAsString(Policy);
    Text += Prototype->isVariadic() ? ", ..." : "";
  }
  return Symbols.intern(Text + ")");
}

TypeFacts Vocabulary::classify(const clang::Type &Canonical) {
  if (const auto *Function = llvm::dyn_cast<clang::FunctionType>(&Canonical))
    return {Shape::FunctionPointer, uint8_t(AST.getTypeSize(AST.VoidPtrTy)),
            signatureOf(*Function)};
  if (const clang::RecordDecl *Declared = Canonical.getAsRecordDecl())
    return {Shape::Record, 0, recordName(*Declared), Declared};
  if (Canonical.isIntegerType())
    return {Canonical.isSignedIntegerOrEnumerationType() ? Shape::Signed
                                                         : Shape::Unsigned,
            uint8_t(AST.getIntWidth({&Canonical, 0}))};
  if (!Canonical.isPointerType() && !Canonical.isArrayType())
    return {};

  clang::QualType Inner =
      Canonical.isPointerType()
          ? Canonical.getPointeeType()
          : Canonical.getAsArrayTypeUnsafe()->getElementType();
  TypeFacts Facts = typeOf(Inner);
  if (Inner->isFunctionType())
    return Facts;
  Facts.Bits = Canonical.isPointerType() ? AST.getTypeSize(AST.VoidPtrTy) : 0;
  if (Facts.Form == Shape::FunctionPointer ||
      Facts.Form == Shape::FunctionTable)
    Facts.Form = Shape::FunctionTable;
  else
    Facts.Form = Canonical.isPointerType() ? Shape::Pointer : Shape::Array;
  return Facts;
}

TypeFacts Vocabulary::typeOf(clang::QualType Type) {
  if (Type.isNull())
    return {};
  const clang::Type *Canonical = Type.getCanonicalType().getTypePtr();
  if (auto Known = Types.find(Canonical); Known != Types.end())
    return Known->second;
  TypeFacts Facts = classify(*Canonical);
  return Types[Canonical] = Facts;
}

TypeFacts Vocabulary::typeOf(const clang::DeclaratorDecl &Declared) {
  if (auto Known = Types.find(&Declared); Known != Types.end())
    return Known->second;
  const clang::FunctionDecl *Function = Declared.getAsFunction();
  clang::QualType Type =
      Function ? Function->getReturnType() : Declared.getType();
  TypeFacts Facts = typeOf(Type);
  if (Facts.Form == Shape::Pointer) {
    const auto *Alias = Type->getAs<clang::TypedefType>();
    if (Log.hasUserMark({Declared.getBeginLoc(), Declared.getLocation()}) ||
        (Alias && Log.hasUserMark(Alias->getDecl()->getSourceRange())))
      Facts.Form = Shape::UserPointer;
  }
  const auto *Member = llvm::dyn_cast<clang::FieldDecl>(&Declared);
  if (Member && Member->isBitField() && !Member->isInvalidDecl())
    Facts.Bits =
        Member->getBitWidth()->EvaluateKnownConstInt(AST).getZExtValue();
  return Types[&Declared] = Facts;
}

uint32_t Vocabulary::bytesIn(clang::QualType Type) {
  if (Type->isIncompleteType() || Type->isFunctionType() ||
      Type->isDependentType() || !Type->isConstantSizeType())
    return 0;
  const clang::RecordDecl *Element =
      Type->getBaseElementTypeUnsafe()->getAsRecordDecl();
  if (Element)
    OpenedRecords.insert(Element);
  return Element && Element->isInvalidDecl()
             ? 0
             : AST.getTypeSizeInChars(Type).getQuantity();
}

Symbol Vocabulary::nameOf(const clang::DeclaratorDecl &Declared) {
  auto [Known, IsNew] = Names.try_emplace(&Declared);
  if (!IsNew)
    return Known->second;
  if (const auto *Label = Declared.getAttr<clang::AsmLabelAttr>();
      Label && Declared.getAsFunction())
    return Known->second = Symbols.intern(Label->getLabel());
  const auto *Variable = llvm::dyn_cast<clang::VarDecl>(&Declared);
  if (!Variable || !Variable->isStaticLocal())
    return Known->second = Symbols.intern(Declared.getName());
  const auto *Owner =
      llvm::dyn_cast<clang::FunctionDecl>(Variable->getDeclContext());
  return Known->second = Symbols.intern(fmt::format(
             "{}.{}", std::string_view(Owner ? Owner->getName() : ""),
             withoutCounter(Declared.getName())));
}

Symbol Vocabulary::annotationsOf(const clang::FunctionDecl &Declared) {
  auto [Known, IsNew] = Annotations.try_emplace(&Declared);
  clang::FunctionTypeLoc Type = Declared.getFunctionTypeLoc();
  if (!IsNew || !Type || !Type.getRParenLoc().isFileID() ||
      Type.getRParenLoc().isInvalid())
    return Known->second;
  const clang::SourceManager &SM = AST.getSourceManager();
  clang::SourceLocation Close = Type.getRParenLoc(),
                        End = Close.getLocWithOffset(
                            std::strcspn(SM.getCharacterData(Close), ";{"));
  std::string Text;
  for (const WrittenMacro &Macro :
       Log.macrosIn({SM.getFileLoc(Declared.getBeginLoc()), End})) {
    if (Declared.getLocation() < Macro.At && Macro.At < Close)
      continue;
    Text += (Text.empty() ? "" : " ") + Macro.Name->getName().str();
    if (!Macro.Info->isFunctionLike())
      continue;
    const char *Start = SM.getCharacterData(Macro.At);
    std::string Arguments = llvm::StringRef(Start, std::strcspn(Start, ");{"))
                                .split('(')
                                .second.str();
    std::erase_if(Arguments, llvm::isSpace);
    for (const clang::ParmVarDecl *Parameter : Declared.parameters())
      if (Parameter->getIdentifier() && Parameter->getName() == Arguments)
        Arguments = fmt::format("#{}", Parameter->getFunctionScopeIndex());
    Text += '(' + Arguments + ')';
  }
  return Known->second = Symbols.intern(Text);
}

Symbol Vocabulary::recordName(const clang::RecordDecl &Declared) {
  if (Declared.getIdentifier())
    return Symbols.intern(Declared.getName());
  if (const clang::TypedefNameDecl *Alias =
          Declared.getTypedefNameForAnonDecl())
    return Symbols.intern(Alias->getName());
  if (const auto *Outer =
          llvm::dyn_cast<clang::RecordDecl>(Declared.getLexicalDeclContext())) {
    Symbol OuterName = recordName(*Outer);
    if (Declared.isAnonymousStructOrUnion())
      return OuterName;
    for (const clang::FieldDecl *Member : Outer->fields()) {
      const clang::Type *Element =
          Member->getType()->getPointeeOrArrayElementType();
      if (Element->getAsRecordDecl() == &Declared)
        return Symbols.intern(fmt::format("{}::{}", Symbols[OuterName],
                                          std::string_view(Member->getName())));
    }
  }
  clang::SourceLocation At = Declared.getLocation();
  // Unlike its line, this name outlasts an edit further up.
  if (const auto *Variable = llvm::dyn_cast_if_present<clang::VarDecl>(
          Declared.getNextDeclInContext());
      Variable && Declared.isEmbeddedInDeclarator()) {
    const auto *Owner =
        llvm::dyn_cast<clang::FunctionDecl>(Variable->getLexicalDeclContext());
    return Symbols.intern(fmt::format("({}:{}{})", Symbols[fileOf(At)],
                                      Owner ? Owner->getName().str() + ":" : "",
                                      withoutCounter(Variable->getName())));
  }
  return Symbols.intern(
      fmt::format("({}:{})", Symbols[fileOf(At)], lineOf(At)));
}

Symbol Vocabulary::fieldName(const clang::FieldDecl &Declared) {
  auto [Known, IsNew] = Names.try_emplace(&Declared);
  if (!IsNew)
    return Known->second;
  OpenedRecords.insert(Declared.getParent());
  return Known->second = Symbols.intern(
             fmt::format("{}.{}", Symbols[recordName(*Declared.getParent())],
                         withoutCounter(Declared.getName())));
}

void Vocabulary::addFields(const clang::RecordDecl &Defined, uint64_t Offset,
                           bool InUnion, Record &To) {
  InUnion |= Defined.isUnion();
  for (const clang::FieldDecl *Member : Defined.fields()) {
    uint64_t At = Offset + AST.getFieldOffset(Member);
    if (Member->isAnonymousStructOrUnion()) {
      addFields(*Member->getType()->getAsRecordDecl(), At, InUnion, To);
    } else if (Member->getIdentifier()) {
      TypeFacts Type = typeOf(*Member);
      if (const auto *Alias = Member->getType()->getAs<clang::TypedefType>();
          Alias && Alias->isIntegerType())
        Type.Name = Symbols.intern(Alias->getDecl()->getName());
      To.Fields.push_back(
          {fieldName(*Member), Type.Name, lineOf(Member->getLocation()),
           uint32_t(At),
           Member->isBitField() ? Type.Bits : 8 * bytesIn(Member->getType()),
           Type.Form, InUnion,
           Member->getType()->getBaseElementTypeUnsafe()->isRecordType()});
    }
  }
}

uint64_t Vocabulary::paddingIn(clang::QualType Type) {
  const clang::Type *Element = Type->getBaseElementTypeUnsafe();
  const clang::RecordDecl *Defined = Element->getAsRecordDecl();
  uint64_t ElementBytes = Defined ? bytesIn({Element, 0}) : 0;
  if (!ElementBytes)
    return 0;
  if (!Paddings.contains(Defined)) {
    uint64_t Covered = 0;
    for (const clang::FieldDecl *Member : Defined->fields()) {
      uint64_t Bits = Member->isBitField()
                          ? (Member->getIdentifier() ? typeOf(*Member).Bits : 0)
                          : 8 * uint64_t(bytesIn(Member->getType())) -
                                paddingIn(Member->getType());
      Covered = Defined->isUnion() ? std::max(Covered, Bits) : Covered + Bits;
    }
    Paddings[Defined] = 8 * ElementBytes - Covered;
  }
  return Paddings[Defined] * (bytesIn(Type) / ElementBytes);
}

Record Vocabulary::layoutOf(const clang::RecordDecl &Defined) {
  clang::QualType Type =
      AST.getTypeDeclType(llvm::cast<clang::TypeDecl>(&Defined));
  Record Layout{{recordName(Defined), fileOf(Defined.getLocation()),
                 lineOf(Defined.getBeginLoc()), lineOf(Defined.getEndLoc()),
                 bytesIn(Type), uint32_t(paddingIn(Type))}};
  addFields(Defined, 0, false, Layout);
  return Layout;
}

} // namespace kreach
