// What the preprocessor sees and the AST loses: the files read, the macros
// written, where __user stood, and the tokens of each function body.
#pragma once

#include "kreach/Facts/Facts.h"
#include "kreach/Facts/SourceHasher.h"
#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>

namespace clang {
class IdentifierInfo;
class MacroInfo;
class Preprocessor;
class SourceManager;
class Token;
} // namespace clang

namespace kreach {

/// Identifies a function body by its tokens after macro expansion.
struct BodyTokens {
  /// Covers the file's text and its tokens before the body.
  uint64_t Site = 0;
  /// Covers those and the body's.
  uint64_t Tokens = 0;
  /// Of SourceLog::identifiers.
  Range Identifiers;
};

struct WrittenMacro {
  clang::SourceLocation At;
  const clang::IdentifierInfo *Name;
  const clang::MacroInfo *Info;
};

/// Drops the number from a name made with __COUNTER__, which differs with what
/// was included before.
std::string_view withoutCounter(std::string_view Name);

class SourceLog {
public:
  /// \p Seed stands for the flags that change what equal tokens mean.
  SourceLog(clang::Preprocessor &PP, SourceHasher &Hasher, uint64_t Seed);

  /// Call at a function's opening brace. Returns its index in bodies().
  uint32_t beginBody();
  /// Call once, after the last token.
  void finish();

  const std::vector<BodyTokens> &bodies() const { return Bodies; }
  Table<const clang::IdentifierInfo *> identifiers(const BodyTokens &Of) const {
    return Table(Identifiers)[Of.Identifiers];
  }
  const std::vector<SourceFile> &sources() const { return Sources; }
  /// Absolute and without "..".
  const std::string &pathOf(clang::FileID File) const;

  std::span<const WrittenMacro> macrosIn(clang::SourceRange FileRange) const;
  bool hasUserMark(clang::SourceRange Within) const;

private:
  class Callbacks;
  void enterFile(clang::FileID File);
  void see(const clang::Token &Tok);
  uint64_t hashToken(const clang::Token &Tok);

  clang::SourceManager &SM;
  SourceHasher &Hasher;
  uint64_t Seed;

  struct OpenFile {
    clang::FileID Id;
    uint64_t Hash;
  };
  std::vector<OpenFile> Open;
  unsigned Depth = 0;
  bool InBody = false;
  std::vector<BodyTokens> Bodies;
  std::vector<const clang::IdentifierInfo *> Identifiers;

  std::vector<SourceFile> Sources;
  llvm::DenseMap<clang::FileID, uint32_t> SourceByFile;
  std::vector<WrittenMacro> Macros;
  std::vector<clang::SourceLocation> UserMarks;
};

} // namespace kreach
