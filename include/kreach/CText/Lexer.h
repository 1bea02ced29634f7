// C text to tokens, with no preprocessing: for code that this config leaves
// out, which Clang never sees.
#pragma once

#include <cstdint>
#include <string_view>

namespace kreach {

struct Token {
  enum class Kind : uint8_t {
    End,
    Word, ///< An identifier, a keyword or a number.
    Literal,
    Punctuation,
    Directive, ///< What follows a '#', to the end of its logical line.
  };
  Kind What = Kind::End;
  std::string_view Text;
  unsigned Line = 0;

  explicit operator bool() const { return What != Kind::End; }
  bool is(std::string_view Spelling) const { return Text == Spelling; }
};

/// Skips comments and blanks. Any bytes are accepted.
class Lexer {
public:
  /// With \p Directives off, '#' is ordinary: for the inside of a directive.
  explicit Lexer(std::string_view Text, bool Directives = true)
      : Text(Text), Directives(Directives) {}

  Token next();

private:
  bool skipComment();
  void skipLiteral();
  void skipDirective();
  void skipPunctuation();
  bool skipContinuation();

  std::string_view Text;
  bool Directives, AtLineStart = true;
  size_t At = 0;
  unsigned Line = 1;
};

} // namespace kreach
