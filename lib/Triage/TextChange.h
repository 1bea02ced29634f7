// A changed C file as tokens. The AST sees only what one config compiles; this
// sees every line, and needs no parse.
#pragma once

#include "Rules.h"
#include "kreach/CText/Lexer.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Patch/LineDiff.h"

namespace kreach {

using NameSet = std::set<std::string, std::less<>>;

/// A directive becomes '#', its tokens and "\n".
std::vector<Token> tokensOf(std::string_view Text);
bool sameTokens(std::span<const Token> One, std::span<const Token> Other);

/// Tokens, parted into the statements that log and the rest.
struct LogSplit {
  std::vector<Token> Rest, Logging;
  /// The functions and macros that those statements call to log.
  NameSet Names;
  /// No argument assigns, or calls anything that is not known to be pure.
  bool PlainlyHarmless = true;

  LogSplit(std::span<const Token> Tokens, const TriageRules &Rules);
};

struct FunctionChange {
  enum class Extent : uint8_t {
    Logging,      ///< Whatever the AST says.
    MaybeLogging, ///< If the AST shows the same effects on both sides.
    Code,
    Added,
    Removed,
  };
  std::string Name;
  /// After the change, unless it was removed.
  unsigned Line = 0, EndLine = 0;
  Extent How = Extent::Code;
};

struct TextChange {
  const FileVersions *File = nullptr;
  /// Only lines that hold tokens.
  ChangedLines Lines;
  ChangedLines AllLines;
  std::vector<FunctionChange> Functions;
  /// Something else changed: a macro, a type, a table, a declaration.
  bool OutsideFunctions = false;
  /// Those lines, before and after, and the names of the changed macros.
  ChangedLines OtherLines;
  NameSet Macros;
  /// They are only #include lines and declarations without a body or a value.
  bool OnlyDeclarations = true;
  /// It is a header of TRACE_EVENT definitions.
  bool DefinesTracepoints = false;

  TextChange(const FileVersions &File, const TriageRules &Rules);
  bool any() const { return OutsideFunctions || !Functions.empty(); }
};

} // namespace kreach
