#include "UnitScope.h"
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>
#include <clang/Sema/IdentifierResolver.h>
#include <clang/Sema/Scope.h>

namespace kreach {
namespace {

/// The attributes that show in the facts, as bits.
unsigned tellingAttributes(const clang::Decl &Declared, bool WithInherited) {
  unsigned Bits = 0;
  for (const clang::Attr *One : Declared.attrs()) {
    unsigned Bit = 2;
    for (clang::attr::Kind Kind :
         {clang::attr::Section, clang::attr::Weak, clang::attr::AsmLabel,
          clang::attr::Error, clang::attr::NoInline, clang::attr::AlwaysInline,
          clang::attr::Used}) {
      if (One->getKind() == Kind && (WithInherited || !One->isInherited()))
        Bits |= Bit;
      Bit <<= 1;
    }
  }
  // Clang merges noreturn into the type, and not as an attribute.
  const clang::FunctionDecl *Function = Declared.getAsFunction();
  if (!Function)
    return Bits;
  const clang::TypeSourceInfo *Written = Function->getTypeSourceInfo();
  clang::QualType Type =
      Written && !WithInherited ? Written->getType() : Function->getType();
  return Bits |
         unsigned(Type->castAs<clang::FunctionType>()->getNoReturnAttr());
}

} // namespace

UnitScope::Declarations
UnitScope::inFileScope(clang::IdentifierInfo &Name) const {
  Declarations Found;
  for (clang::NamedDecl *Declared : Resolver.decls(&Name))
    if (FileScope.isDeclScope(Declared))
      Found.push_back(Declared);
  return Found;
}

void UnitScope::add(clang::NamedDecl &Declared) {
  FileScope.AddDecl(&Declared);
  Resolver.AddDecl(&Declared);
}

void UnitScope::remove(clang::NamedDecl &Declared) {
  FileScope.RemoveDecl(&Declared);
  Resolver.RemoveDecl(&Declared);
}

clang::NamedDecl *UnitScope::latestIncluded(clang::NamedDecl &Shared) {
  clang::Decl *Latest = nullptr;
  unsigned Stated = 0;
  for (clang::Decl *One = &Shared; One; One = One->getPreviousDecl()) {
    if (!One->isImplicit() &&
        (!Unit.includes(Log.sourceOf(One->getLocation())) ||
         One->getLexicalDeclContext()->isFunctionOrMethod()))
      continue;
    Latest = Latest ? Latest : One;
    Stated |= tellingAttributes(*One, false);
  }
  if (Latest && tellingAttributes(*Latest, true) != Stated)
    Conflict = Shared.getName().str() + " has another header's attributes";
  return llvm::cast_or_null<clang::NamedDecl>(Latest);
}

void UnitScope::see(clang::IdentifierInfo &Name) {
  if (Before.contains(&Name))
    return;
  for (clang::NamedDecl *Shared : Before[&Name] = inFileScope(Name)) {
    // A header may use a tag that it leaves to another to declare.
    if (llvm::isa<clang::TagDecl>(Shared))
      continue;
    clang::NamedDecl *Included = latestIncluded(*Shared);
    if (Included == Shared)
      continue;
    remove(*Shared);
    if (Included)
      add(*Included);
    Hidden.push_back(Shared);
  }
}

void UnitScope::reveal() {
  for (clang::NamedDecl *Shared : Hidden) {
    clang::NamedDecl *Included = latestIncluded(*Shared);
    if (!Included || FileScope.isDeclScope(Included))
      continue;
    bool IsTaken = false;
    for (clang::NamedDecl *Other : inFileScope(*Shared->getIdentifier())) {
      if (llvm::isa<clang::TagDecl>(Other))
        continue;
      IsTaken = true;
      if (Other->getCanonicalDecl() != Shared->getCanonicalDecl() ||
          (tellingAttributes(*Included, true) &
           ~tellingAttributes(*Other, true)))
        Conflict = Shared->getName().str() + " comes before its header";
    }
    if (!IsTaken)
      add(*Included);
  }
}

void UnitScope::restore() {
  for (auto &[Name, Earlier] : Before) {
    Declarations Now = inFileScope(*Name);
    if (Now == Earlier)
      continue;
    for (clang::NamedDecl *Declared : Now)
      remove(*Declared);
    for (clang::NamedDecl *Declared : llvm::reverse(Earlier))
      add(*Declared);
  }
  // They stay linked to the headers' declarations, but define nothing now.
  for (clang::Decl *Declared : Own) {
    if (clang::FunctionDecl *Function = Declared->getAsFunction()) {
      Function->setBody(nullptr);
      Function->setHasSkippedBody(false);
      Function->dropAttrs();
    } else if (auto *Variable = llvm::dyn_cast<clang::VarDecl>(Declared)) {
      Variable->setInit(nullptr);
      Variable->setStorageClass(clang::SC_Extern);
      Variable->dropAttrs();
    }
  }
  Before.clear();
  Hidden.clear();
  Own.clear();
}

} // namespace kreach
