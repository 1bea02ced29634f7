// What the preprocessor sees and the AST loses: the files read, the macros
// written, where __user stood, and the names in each shared function.
#pragma once

#include "FailedLookups.h"
#include "kreach/Facts/Facts.h"
#include "kreach/Facts/SourceHasher.h"
#include "kreach/Facts/TreeRoots.h"
#include <clang/Basic/SourceLocation.h>
#include <llvm/ADT/DenseMap.h>

namespace clang {
class FunctionDecl;
class IdentifierInfo;
class MacroInfo;
class Preprocessor;
class SourceManager;
class Token;
} // namespace clang

namespace kreach {

/// A shared function, and the names in its body after macro expansion.
struct BodyTokens {
  const clang::FunctionDecl *Function = nullptr;
  const clang::IdentifierInfo *Name = nullptr;
  /// Of SourceLog::identifiers.
  Range Identifiers;
};

struct ReadFile {
  /// Absolute and without "..".
  std::string Path;
  SourceFile Stored;
  uint64_t Key = 0;
  std::vector<FailedLookups::Lookup> Lookups;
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
  SourceLog(clang::Preprocessor &PP, SourceHasher &Hasher,
            const TreeRoots &Roots);
  /// Joins the preprocessor's callbacks.
  void listen();

  /// Call for each token that the parser gets.
  void see(const clang::Token &Tok);
  /// Call at a function's opening brace.
  void beginBody(const clang::FunctionDecl &Function,
                 const clang::IdentifierInfo *Name);
  /// Call after a unit's last token.
  void finish();

  /// The index in bodies() of the one that is being read, or None.
  uint32_t openBody() const { return Depth ? Bodies.size() - 1 : None; }
  const std::vector<BodyTokens> &bodies() const { return Bodies; }
  Table<const clang::IdentifierInfo *> identifiers(const BodyTokens &Of) const {
    return Table(Identifiers)[Of.Identifiers];
  }
  /// One for each time that a file was entered.
  const std::vector<ReadFile> &sources() const { return Sources; }
  /// What their Lookups missed. It only remembers what it has asked the disk.
  FailedLookups &failedLookups() const { return Failed; }
  /// The index in sources() of the text that holds \p At, or None.
  uint32_t sourceOf(clang::SourceLocation At) const;
  /// Absolute and without "..".
  const std::string &pathOf(clang::FileID File) const;

  std::span<const WrittenMacro> macrosIn(clang::SourceRange FileRange) const;
  bool hasUserMark(clang::SourceRange Within) const;
  /// Whether the number there is a value of __COUNTER__ or __LINE__. Facts
  /// leave those out, as they change with whatever comes before.
  bool isPosition(clang::SourceLocation At) const;

private:
  class Callbacks;
  void enterFile(clang::FileID File);
  void lookUp(clang::SourceLocation At, std::string_view Name, bool IsAngled,
              bool IsNext);

  clang::Preprocessor &PP;
  clang::SourceManager &SM;
  SourceHasher &Hasher;
  const TreeRoots &Roots;
  mutable FailedLookups Failed{Roots};

  /// Of braces, within a shared body.
  int Depth = 0;
  std::vector<BodyTokens> Bodies;
  std::vector<const clang::IdentifierInfo *> Identifiers;

  std::vector<ReadFile> Sources;
  llvm::DenseMap<clang::FileID, uint32_t> SourceByFile;
  std::vector<WrittenMacro> Macros;
  std::vector<clang::SourceLocation> UserMarks;
  size_t SortedMacros = 0, SortedMarks = 0;
};

} // namespace kreach
