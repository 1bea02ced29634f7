#include "MacroTable.h"
#include "kreach/Support/Text.h"
#include <clang/Lex/Preprocessor.h>

namespace kreach {
namespace {

/// The outline of a macro that stands for strings alone.
constexpr uint64_t OnlyStrings = 0;

/// NAME, if the macro is `__attribute__((NAME))` or
/// `__attribute__((__NAME__))`.
llvm::StringRef attributeIn(const clang::MacroInfo &Macro) {
  llvm::ArrayRef<clang::Token> Parts = Macro.tokens();
  if (Macro.isFunctionLike() || Parts.size() != 6 ||
      !Parts[0].is(clang::tok::kw___attribute) ||
      !Parts[3].is(clang::tok::identifier))
    return "";
  return Parts[3].getIdentifierInfo()->getName().trim('_');
}

bool meanTheSame(const clang::MacroInfo &A, const clang::MacroInfo &B,
                 clang::Preprocessor &PP) {
  return A.isIdenticalTo(B, PP, true) ||
         (!attributeIn(A).empty() && attributeIn(A) == attributeIn(B));
}

} // namespace

MacroTable::MacroTable(clang::Preprocessor &PP) : PP(PP) {
  // No callback tells of the built-in ones, such as __has_attribute.
  for (const auto &[Name, State] : PP.macros())
    observe(idOf(*Name), PP.getMacroInfo(Name));
}

uint32_t MacroTable::idOf(const clang::IdentifierInfo &Name) {
  auto [Known, IsNew] = Ids.try_emplace(&Name, Names.size());
  if (IsNew) {
    Names.push_back(const_cast<clang::IdentifierInfo *>(&Name));
    Values.push_back(nullptr);
    Installed.push_back(nullptr);
  }
  return Known->second;
}

void MacroTable::observe(uint32_t Name, clang::MacroInfo *Value) {
  Values[Name] = Installed[Name] = Value;
}

void MacroTable::set(uint32_t Name, clang::MacroInfo *Value) {
  Values[Name] = Value;
  if (!Value || Value == Installed[Name]) {
    Names[Name]->setHasMacroDefinition(Value);
    return;
  }
  PP.appendDefMacroDirective(Names[Name], Value);
  Installed[Name] = Value;
}

void MacroTable::apply(const MacroTrace &Text) {
  for (const MacroWrite &Write : Text.Writes)
    if (!Write.IsFallback || !Values[Write.Name])
      set(Write.Name, Write.Value);
}

void MacroTable::reset() {
  AtStart.resize(Values.size());
  for (uint32_t Name = 0; Name < Values.size(); ++Name)
    if (Values[Name] != AtStart[Name])
      set(Name, AtStart[Name]);
}

bool MacroTable::isInert(const MacroRead &Read,
                         const clang::MacroInfo *Macro) const {
  if (!Macro || Macro->isFunctionLike())
    return !Macro || Read.Role == MacroRole::Named;
  // #define readl readl
  return Macro->getNumTokens() == 1 &&
         Macro->tokens()[0].getIdentifierInfo() == Names[Read.Name];
}

bool MacroTable::holds(const MacroRead &Read) const {
  const clang::MacroInfo *Now = Values[Read.Name];
  if (Read.Role == MacroRole::Tested)
    return bool(Now) == bool(Read.Found);
  return Now == Read.Found ||
         (isInert(Read, Now) && isInert(Read, Read.Found)) ||
         (Now && Read.Found && meanTheSame(*Now, *Read.Found, PP));
}

bool MacroTable::holds(const MacroTrace &Text,
                       std::vector<uint32_t> &Differing) {
  llvm::SmallVector<uint32_t> Assumed;
  // A body where one macro has stood in for another, whose parts are then not
  // read at all.
  uint32_t Substituted = None;
  bool Holds = true;
  for (const MacroRead &Read : Text.Reads) {
    clang::MacroInfo *&Now = Values[Read.Name];
    if (Now == Read.Found)
      continue;
    if (Read.Role == MacroRole::Fallback) {
      if (!Now) {
        Now = Read.Found;
        Assumed.push_back(Read.Name);
      }
    } else if (holds(Read)) {
      continue;
    } else if (Read.Body == None) {
      Holds = false;
      Mismatch = Read.Name;
      break;
    } else if (Now && Read.Found && outlineOf(*Now) == outlineOf(*Read.Found)) {
      Substituted = Read.Body;
    } else if (Now || Substituted != Read.Body ||
               outlineOf(*Read.Found) != OnlyStrings) {
      Differing.push_back(Read.Body);
    }
  }
  for (uint32_t Name : Assumed)
    Values[Name] = nullptr;
  return Holds;
}

llvm::StringRef MacroTable::lastMismatch() const {
  return Mismatch == None ? "" : Names[Mismatch]->getName();
}

uint64_t MacroTable::outlineOf(const clang::MacroInfo &Macro) {
  // Until it is known, a macro that names itself is no string.
  if (auto [Known, IsNew] = Outlines.try_emplace(&Macro, 1); !IsNew)
    return Known->second;
  uint64_t Hash = Macro.isFunctionLike() || Macro.tokens_empty()
                      ? mixHash(Macro.getNumParams(), Macro.isVariadic())
                      : OnlyStrings;
  for (const clang::Token &Part : Macro.tokens()) {
    const clang::IdentifierInfo *Name = Part.getIdentifierInfo();
    if (int Position = Name ? Macro.getParameterNum(Name) : -1; Position >= 0) {
      Hash = mixHash(Hash, ~uint64_t(Position));
    } else if (!Part.is(clang::tok::string_literal)) {
      const clang::MacroInfo *Inner = Name ? PP.getMacroInfo(Name) : nullptr;
      if (!Inner || outlineOf(*Inner) != OnlyStrings)
        Hash = mixHash(Hash, hashBytes(PP.getSpelling(Part)));
    }
  }
  return Outlines[&Macro] = Hash;
}

} // namespace kreach
