#include "SourceLog.h"
#include "kreach/Support/Text.h"
#include <clang/Lex/Preprocessor.h>

namespace kreach {

std::string_view withoutCounter(std::string_view Name) {
  if (Name.starts_with("__UNIQUE_ID_") ||
      Name.starts_with("__compiletime_assert_"))
    return Name.substr(0, Name.find_last_not_of("0123456789") + 1);
  return Name;
}

class SourceLog::Callbacks : public clang::PPCallbacks {
public:
  Callbacks(SourceLog &Log, clang::Preprocessor &PP)
      : Log(Log), User(PP.getIdentifierInfo("__user")) {}

  void LexedFileChanged(clang::FileID File, LexedFileChangeReason Reason,
                        clang::SrcMgr::CharacteristicKind, clang::FileID,
                        clang::SourceLocation) override {
    if (Reason == LexedFileChangeReason::EnterFile)
      Log.enterFile(File);
    else if (Log.Open.size() > 1)
      Log.Open.pop_back();
  }

  void MacroExpands(const clang::Token &Name,
                    const clang::MacroDefinition &Defined, clang::SourceRange,
                    const clang::MacroArgs *) override {
    if (Name.getIdentifierInfo() == User)
      Log.UserMarks.push_back(Name.getLocation());
    else if (Name.getLocation().isFileID())
      Log.Macros.push_back({Name.getLocation(), Name.getIdentifierInfo(),
                            Defined.getMacroInfo()});
  }

private:
  SourceLog &Log;
  const clang::IdentifierInfo *User;
};

SourceLog::SourceLog(clang::Preprocessor &PP, SourceHasher &Hasher,
                     uint64_t Seed)
    : SM(PP.getSourceManager()), Hasher(Hasher), Seed(Seed), Open{{{}, Seed}} {
  PP.addPPCallbacks(std::make_unique<Callbacks>(*this, PP));
  PP.setTokenWatcher([this](const clang::Token &Tok) { see(Tok); });
}

void SourceLog::enterFile(clang::FileID File) {
  uint64_t Hash = Seed;
  if (clang::OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File)) {
    llvm::SmallString<256> Path(Entry->getName());
    SM.getFileManager().makeAbsolutePath(Path);
    llvm::sys::path::remove_dots(Path, true);
    SourceByFile[File] = Sources.size();
    Sources.push_back({Path.str().str(),
                       Hasher.fingerprint(Path.str(), SM.getBufferData(File))});
    Hash = mixHash(Hash, keyOf(Sources.back()));
  }
  Open.push_back({File, Hash});
}

uint64_t SourceLog::hashToken(const clang::Token &Tok) {
  if (Tok.is(clang::tok::identifier))
    return hashBytes(withoutCounter(Tok.getIdentifierInfo()->getName()));
  if (Tok.isLiteral() && Tok.getLiteralData())
    return hashBytes({Tok.getLiteralData(), Tok.getLength()});
  return Tok.getKind();
}

void SourceLog::see(const clang::Token &Tok) {
  // A header's facts leave out the strings that macros from elsewhere bring in
  // (pr_fmt, KBUILD_MODNAME), or each includer would have its own variant.
  if (Tok.is(clang::tok::string_literal) &&
      !SM.isInFileID(SM.getSpellingLoc(Tok.getLocation()), Open.back().Id))
    return;
  if (!InBody) {
    Open.back().Hash = mixHash(Open.back().Hash, hashToken(Tok));
    return;
  }
  BodyTokens &Current = Bodies.back();
  Current.Tokens = mixHash(Current.Tokens, hashToken(Tok));
  if (Tok.is(clang::tok::identifier)) {
    Identifiers.push_back(Tok.getIdentifierInfo());
    ++Current.Identifiers.Count;
  } else if (Tok.is(clang::tok::l_brace)) {
    ++Depth;
  } else if (Tok.is(clang::tok::r_brace)) {
    InBody = --Depth > 0;
  }
}

uint32_t SourceLog::beginBody() {
  InBody = true;
  Depth = 1;
  Bodies.push_back(
      {Open.back().Hash, Open.back().Hash, {uint32_t(Identifiers.size()), 0}});
  return Bodies.size() - 1;
}

void SourceLog::finish() {
  llvm::sort(UserMarks);
  std::ranges::stable_sort(Macros, std::less<>(), &WrittenMacro::At);
}

const std::string &SourceLog::pathOf(clang::FileID File) const {
  static const std::string Unknown;
  auto Found = SourceByFile.find(File);
  return Found == SourceByFile.end() ? Unknown : Sources[Found->second].Path;
}

std::span<const WrittenMacro>
SourceLog::macrosIn(clang::SourceRange FileRange) const {
  auto Begin = std::ranges::lower_bound(Macros, FileRange.getBegin(),
                                        std::less<>(), &WrittenMacro::At);
  return {Begin,
          std::ranges::upper_bound(Begin, Macros.end(), FileRange.getEnd(),
                                   std::less<>(), &WrittenMacro::At)};
}

bool SourceLog::hasUserMark(clang::SourceRange Within) const {
  auto Between = [&](clang::SourceLocation Begin, clang::SourceLocation End) {
    auto Mark = llvm::lower_bound(UserMarks, Begin);
    return Mark != UserMarks.end() && *Mark < End &&
           SM.getFileID(Begin) == SM.getFileID(End);
  };
  // The mark is either in the same macro body, or where the arguments were
  // written.
  return Within.isValid() && (Between(Within.getBegin(), Within.getEnd()) ||
                              Between(SM.getFileLoc(Within.getBegin()),
                                      SM.getFileLoc(Within.getEnd())));
}

} // namespace kreach
