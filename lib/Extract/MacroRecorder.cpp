#include "MacroRecorder.h"
#include <clang/Basic/CharInfo.h>
#include <clang/Lex/MacroArgs.h>
#include <clang/Lex/Preprocessor.h>

namespace kreach {
namespace {

bool consumeWord(llvm::StringRef &Text, llvm::StringRef Word) {
  Text = Text.ltrim(" \t");
  return Text.consume_front(Word) &&
         (Word == "#" || Text.empty() ||
          !clang::isAsciiIdentifierContinue(Text[0]));
}

/// Whether \p Text, which follows `#ifndef Name`, defines it and does no more.
bool definesOnly(llvm::StringRef Text, llvm::StringRef Name) {
  Text = Text.ltrim();
  if (!consumeWord(Text, "#") || !consumeWord(Text, "define") ||
      !consumeWord(Text, Name))
    return false;
  llvm::StringRef Line;
  do {
    std::tie(Line, Text) = Text.split('\n');
    if (Line.count("/*") != Line.count("*/"))
      return false;
  } while (Line.rtrim().ends_with("\\"));
  Text = Text.ltrim();
  return consumeWord(Text, "#") && consumeWord(Text, "endif");
}

} // namespace

class MacroRecorder::Callbacks : public clang::PPCallbacks {
public:
  Callbacks(MacroRecorder &Self, clang::Preprocessor &PP)
      : Self(Self), PP(PP), SM(PP.getSourceManager()) {}

  void MacroDefined(const clang::Token &Name,
                    const clang::MacroDirective *Directive) override {
    Self.write(idOf(Name),
               const_cast<clang::MacroInfo *>(Directive->getMacroInfo()));
  }

  void MacroUndefined(const clang::Token &Name, const clang::MacroDefinition &,
                      const clang::MacroDirective *) override {
    Self.write(idOf(Name), nullptr);
  }

  void MacroExpands(const clang::Token &Name,
                    const clang::MacroDefinition &Defined, clang::SourceRange,
                    const clang::MacroArgs *Arguments) override {
    if (!Self.Trace)
      return;
    const clang::MacroInfo &Macro = *Defined.getMacroInfo();
    Self.read(idOf(Name), MacroRole::Called);
    // Names that are pasted, quoted or taken for 0 never reach the parser.
    bool InCondition = PP.isParsingIfOrElifDirective(), Consumes = InCondition;
    for (const clang::Token &Part : Macro.tokens()) {
      Consumes |= Part.isOneOf(clang::tok::hash, clang::tok::hashhash);
      if (InCondition && Macro.getParameterNum(Part.getIdentifierInfo()) < 0)
        readIfUndefined(Part.getIdentifierInfo());
    }
    if (!Consumes || !Arguments)
      return;
    for (unsigned I = 0; I < Arguments->getNumMacroArguments(); ++I)
      for (const clang::Token *Part = Arguments->getUnexpArgument(I);
           Part->isNot(clang::tok::eof); ++Part)
        readIfUndefined(Part->getIdentifierInfo());
  }

  void Defined(const clang::Token &Name, const clang::MacroDefinition &,
               clang::SourceRange) override {
    Self.tested(*Name.getIdentifierInfo());
  }

  void Ifdef(clang::SourceLocation, const clang::Token &Name,
             const clang::MacroDefinition &) override {
    Self.tested(*Name.getIdentifierInfo());
  }

  void Ifndef(clang::SourceLocation, const clang::Token &Name,
              const clang::MacroDefinition &) override {
    uint32_t Id = idOf(Name);
    if (!Self.Trace || Self.Fallback == Id)
      return;
    llvm::StringRef Rest =
        lexer().getBuffer().substr(lexer().getCurrentBufferOffset());
    if (Self.notesOn(Id).WrittenIn == Self.Stretch ||
        !definesOnly(Rest, Name.getIdentifierInfo()->getName()))
      return Self.read(Id, MacroRole::Tested);
    Self.Fallback = Id;
    Self.Override = Self.Macros[Id];
  }

  /// A later unit may need the fallback that this one skips, so it is lexed
  /// after all.
  void SourceRangeSkipped(clang::SourceRange Skipped,
                          clang::SourceLocation) override {
    if (Self.Fallback == None)
      return;
    Self.Macros.set(Self.Fallback, nullptr);
    lexer().seek(SM.getFileOffset(Skipped.getBegin()), true);
  }

  void Elifdef(clang::SourceLocation, const clang::Token &Name,
               const clang::MacroDefinition &) override {
    Self.tested(*Name.getIdentifierInfo());
  }

  void Elifndef(clang::SourceLocation, const clang::Token &Name,
                const clang::MacroDefinition &) override {
    Self.tested(*Name.getIdentifierInfo());
  }

  void If(clang::SourceLocation At, clang::SourceRange,
          ConditionValueKind) override {
    readCondition(At);
  }

  void Elif(clang::SourceLocation At, clang::SourceRange,
            ConditionValueKind Value, clang::SourceLocation) override {
    if (Value != CVK_NotEvaluated)
      readCondition(At);
  }

private:
  using PPCallbacks::Elifdef, PPCallbacks::Elifndef;

  clang::Lexer &lexer() {
    return *static_cast<clang::Lexer *>(PP.getCurrentFileLexer());
  }

  uint32_t idOf(const clang::Token &Name) {
    return Self.Macros.idOf(*Name.getIdentifierInfo());
  }

  void readIfUndefined(const clang::IdentifierInfo *Name) {
    if (Name && !Name->hasMacroDefinition())
      Self.read(Self.Macros.idOf(*Name), MacroRole::Named);
  }

  /// No callback tells of an undefined name in an #if.
  void readCondition(clang::SourceLocation Directive) {
    if (!Self.Trace)
      return;
    llvm::StringRef Text = lexer().getBuffer().slice(
        SM.getFileOffset(Directive), lexer().getCurrentBufferOffset());
    auto IsInName = [](char C) { return clang::isAsciiIdentifierContinue(C); };
    while (!(Text = Text.drop_until(IsInName)).empty()) {
      llvm::StringRef Word = Text.take_while(IsInName);
      Text = Text.drop_front(Word.size());
      readIfUndefined(PP.getIdentifierInfo(Word));
    }
  }

  MacroRecorder &Self;
  clang::Preprocessor &PP;
  const clang::SourceManager &SM;
};

MacroRecorder::MacroRecorder(clang::Preprocessor &PP, MacroTable &Macros,
                             const SourceLog &Log)
    : PP(PP), Macros(Macros), Log(Log) {
  PP.addPPCallbacks(std::make_unique<Callbacks>(*this, PP));
}

void MacroRecorder::recordInto(MacroTrace *Next) {
  Trace = Next;
  Previous = None;
  ++Stretch;
}

void MacroRecorder::see(const clang::Token &Tok) {
  if (!Trace)
    return;
  if (Previous != None && Tok.is(clang::tok::l_paren))
    read(Previous, MacroRole::Called);
  const clang::IdentifierInfo *Name = Tok.getIdentifierInfo();
  Previous = Name ? Macros.idOf(*Name) : None;
  if (Name)
    read(Previous, MacroRole::Named);
}

void MacroRecorder::tested(const clang::IdentifierInfo &Guard) {
  if (Trace)
    read(Macros.idOf(Guard), MacroRole::Tested);
}

MacroRecorder::Noted &MacroRecorder::notesOn(uint32_t Name) {
  if (Name >= Notes.size())
    Notes.resize(2 * size_t(Name) + 1);
  return Notes[Name];
}

void MacroRecorder::read(uint32_t Name, MacroRole Role) {
  Noted &Note = notesOn(Name);
  if (Note.WrittenIn == Stretch)
    return;
  // A directive decides more than the body that it stands in.
  uint32_t Body = Role == MacroRole::Tested || PP.isParsingIfOrElifDirective()
                      ? None
                      : Log.openBody();
  if (Note.ReadIn != Stretch || Note.Body != Body)
    Note = {0, Stretch, Body};
  if (uint8_t Bit = 1U << unsigned(Role); !(Note.Roles & Bit)) {
    Note.Roles |= Bit;
    Trace->Reads.push_back({Name, Role, Body, Macros[Name]});
    if (Body != None && Macros[Name])
      Macros.outlineOf(*Macros[Name]);
  }
}

void MacroRecorder::write(uint32_t Name, clang::MacroInfo *Value) {
  Macros.observe(Name, Value);
  if (!Trace)
    return;
  Trace->Writes.push_back({Name, Name == Fallback, Value});
  if (Name != Fallback) {
    notesOn(Name).WrittenIn = Stretch;
    return;
  }
  Trace->Reads.push_back({Name, MacroRole::Fallback, None, Value});
  notesOn(Name) = {};
  Fallback = None;
  if (Override)
    Macros.set(Name, Override);
}

} // namespace kreach
