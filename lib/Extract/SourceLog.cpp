#include "SourceLog.h"
#include "kreach/Support/Text.h"
#include <clang/Lex/Preprocessor.h>
#include <cstring>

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
  }

  void InclusionDirective(clang::SourceLocation At, const clang::Token &Word,
                          llvm::StringRef Name, bool IsAngled,
                          clang::CharSourceRange, clang::OptionalFileEntryRef,
                          llvm::StringRef, llvm::StringRef,
                          const clang::Module *, bool,
                          clang::SrcMgr::CharacteristicKind) override {
    Log.lookUp(At, Name, IsAngled,
               Word.getIdentifierInfo()->isStr("include_next"));
  }

  void HasInclude(clang::SourceLocation At, llvm::StringRef Name, bool IsAngled,
                  clang::OptionalFileEntryRef,
                  clang::SrcMgr::CharacteristicKind) override {
    Log.lookUp(At, Name, IsAngled, false);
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
                     const TreeRoots &Roots)
    : PP(PP), SM(PP.getSourceManager()), Hasher(Hasher), Roots(Roots) {}

void SourceLog::listen() {
  PP.addPPCallbacks(std::make_unique<Callbacks>(*this, PP));
}

void SourceLog::enterFile(clang::FileID File) {
  clang::OptionalFileEntryRef Entry = SM.getFileEntryRefForID(File);
  if (!Entry)
    return;
  llvm::SmallString<256> Path(Entry->getName());
  SM.getFileManager().makeAbsolutePath(Path);
  llvm::sys::path::remove_dots(Path, true);
  SourceByFile[File] = Sources.size();
  SourceFile Read{Roots.portable(Path.str()),
                  Hasher.fingerprint(Path.str(), SM.getBufferData(File))};
  Sources.push_back({Path.str().str(), Read, keyOf(Read)});
}

void SourceLog::lookUp(clang::SourceLocation At, std::string_view Name,
                       bool IsAngled, bool IsNext) {
  if (uint32_t From = sourceOf(At); From != None)
    Sources[From].Lookups.push_back(Failed.describe(
        Name, IsAngled ? "" : directoryOf(Sources[From].Path), IsNext));
}

void SourceLog::see(const clang::Token &Tok) {
  if (!Depth)
    return;
  Depth += Tok.is(clang::tok::l_brace) - Tok.is(clang::tok::r_brace);
  if (Tok.is(clang::tok::identifier)) {
    Identifiers.push_back(Tok.getIdentifierInfo());
    ++Bodies.back().Identifiers.Count;
  }
}

void SourceLog::beginBody(const clang::FunctionDecl &Function,
                          const clang::IdentifierInfo *Name) {
  Depth = 1;
  Bodies.push_back({&Function, Name, {uint32_t(Identifiers.size()), 0}});
}

void SourceLog::finish() {
  auto FirstMark = UserMarks.begin() + SortedMarks;
  std::sort(FirstMark, UserMarks.end());
  std::inplace_merge(UserMarks.begin(), FirstMark, UserMarks.end());
  // A later unit's files have later locations.
  std::ranges::stable_sort(Macros.begin() + SortedMacros, Macros.end(),
                           std::less<>(), &WrittenMacro::At);
  SortedMarks = UserMarks.size();
  SortedMacros = Macros.size();
}

uint32_t SourceLog::sourceOf(clang::SourceLocation At) const {
  if (At.isInvalid())
    return None;
  auto Found = SourceByFile.find(SM.getFileID(SM.getExpansionLoc(At)));
  return Found == SourceByFile.end() ? None : Found->second;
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

bool SourceLog::isPosition(clang::SourceLocation At) const {
  while (At.isMacroID() && SM.isMacroArgExpansion(At))
    At = SM.getImmediateSpellingLoc(At);
  if (!At.isMacroID())
    return false;
  const char *Macro =
      SM.getCharacterData(SM.getImmediateExpansionRange(At).getBegin());
  auto Is = [&](std::string_view Name) {
    return std::strncmp(Macro, Name.data(), Name.size()) == 0;
  };
  return Is("__COUNTER__") || Is("__LINE__");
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
