// The tokens of one function, with the little syntax that comparing it with a
// fix needs. A position is an index into the tokens.
#pragma once

#include "kreach/CText/Lexer.h"
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kreach {

class CodeTokens {
public:
  explicit CodeTokens(std::span<const std::string> Lines);
  CodeTokens(const CodeTokens &) = delete;
  CodeTokens &operator=(const CodeTokens &) = delete;

  size_t size() const { return Tokens.size(); }
  /// An empty token for a position out of range.
  const Token &operator[](size_t At) const;
  /// From 0.
  size_t lineOf(size_t At) const { return (*this)[At].Line - 1; }

  /// A call in the function's body, and not its own heading.
  bool isCall(size_t At) const;
  bool isField(size_t At) const;
  /// "foo()", "->foo", or else the token's text.
  std::string nameAt(size_t At) const;
  /// Whether it is within the condition of an `if`, a loop or a `switch`.
  bool isTested(size_t At) const { return At < size() && Tested[At]; }

  /// The variable or field that starts here, such as "p->a.b"; else empty.
  std::string valueAt(size_t At) const;
  /// The first such value in an argument of the call.
  std::string argumentOf(size_t Call, unsigned Position) const;
  /// What the expression that holds this call or field is assigned to.
  std::string assignedFrom(size_t At) const;
  /// The call or the array in whose brackets a token stands, and the number of
  /// the argument.
  std::optional<std::pair<size_t, unsigned>> enclosing(size_t At) const;
  /// The ')' that closes a call's arguments.
  size_t endOfCall(size_t Call) const;
  /// The ';' or '{' that ends the statement.
  size_t endOfStatement(size_t At) const;

private:
  size_t startOfValue(size_t Last) const;

  std::string Text;
  std::vector<Token> Tokens;
  std::vector<bool> Tested;
};

} // namespace kreach
