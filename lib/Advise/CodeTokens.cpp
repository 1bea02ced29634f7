#include "CodeTokens.h"
#include "kreach/CText/Comments.h"
#include "kreach/Support/Text.h"
#include <algorithm>

namespace kreach {

static bool startsCondition(const Token &Word) {
  return Word.is("if") || Word.is("while") || Word.is("for") ||
         Word.is("switch");
}

static bool isIdentifier(const Token &Word) {
  return Word.What == Token::Kind::Word &&
         !std::isdigit(uint8_t(Word.Text[0])) && !startsCondition(Word) &&
         !Word.is("return") && !Word.is("sizeof") && !Word.is("struct");
}

CodeTokens::CodeTokens(std::span<const std::string> Lines) {
  std::string Whole;
  for (const std::string &Line : Lines)
    Whole += Line + '\n';
  // A hunk may start inside a comment.
  Whole = withoutComments(Whole);
  for (std::string_view Line : splitLines(Whole))
    Text += codeOnLine(Line) + '\n';
  unsigned Depth = 0;
  for (Lexer Reader(Text); Token Next = Reader.next();) {
    if (Next.is("(") &&
        (Depth || (!Tokens.empty() && startsCondition(Tokens.back()))))
      ++Depth;
    Depth -= Depth && Next.is(")");
    Tokens.push_back(Next);
    Tested.push_back(Depth > 0);
  }
}

const Token &CodeTokens::operator[](size_t At) const {
  static const Token Nothing;
  return At < size() ? Tokens[At] : Nothing;
}

bool CodeTokens::isCall(size_t At) const {
  const Token &Before = (*this)[At - 1];
  // Only a heading has a type before the name, and nothing else on its way.
  bool IsHeading = (isIdentifier(Before) && !Before.is("else")) ||
                   (Before.is("*") && Before.Line == 1) || !At;
  return isIdentifier((*this)[At]) && (*this)[At + 1].is("(") &&
         (!IsHeading || (*this)[endOfStatement(At)].is(";"));
}

bool CodeTokens::isField(size_t At) const {
  return (*this)[At - 1].is("->") || (*this)[At - 1].is(".");
}

std::string CodeTokens::nameAt(size_t At) const {
  std::string Word((*this)[At].Text);
  return isField(At) ? "->" + Word : isCall(At) ? Word + "()" : Word;
}

std::string CodeTokens::valueAt(size_t At) const {
  std::string Value((*this)[At].Text);
  bool IsConstant =
      std::ranges::none_of(Value, [](char C) { return C >= 'a' && C <= 'z'; });
  if (!isIdentifier((*this)[At]) || IsConstant || isField(At) ||
      (*this)[At + 1].is("(") || (*this)[At - 1].is("struct"))
    return "";
  for (At += 2; At < size() && isField(At); At += 2)
    Value.append(Tokens[At - 1].Text).append(Tokens[At].Text);
  return Value;
}

std::string CodeTokens::argumentOf(size_t Call, unsigned Position) const {
  unsigned Depth = 1, Number = 0;
  for (size_t At = Call + 2; At < size() && Depth; ++At) {
    Depth += Tokens[At].is("(") || Tokens[At].is("[");
    Depth -= Tokens[At].is(")") || Tokens[At].is("]");
    Number += Depth == 1 && Tokens[At].is(",");
    if (Tokens[At].is("sizeof") && Number == Position)
      return "";
    if (std::string Value = valueAt(At); Number == Position && !Value.empty())
      return Value;
  }
  return "";
}

size_t CodeTokens::startOfValue(size_t Last) const {
  while (Last >= 2 && isField(Last))
    Last -= 2;
  return Last;
}

std::string CodeTokens::assignedFrom(size_t At) const {
  size_t Before = startOfValue(At) - 1;
  // A cast.
  if ((*this)[Before].is(")")) {
    while (Before < size() && !Tokens[Before].is("("))
      --Before;
    --Before;
  }
  return (*this)[Before].is("=") ? valueAt(startOfValue(Before - 1)) : "";
}

std::optional<std::pair<size_t, unsigned>>
CodeTokens::enclosing(size_t At) const {
  unsigned Depth = 0, Number = 0;
  for (--At; At && At < size() && !Tokens[At].is(";") && !Tokens[At].is("{");
       --At) {
    if (Tokens[At].is(")") || Tokens[At].is("]")) {
      ++Depth;
    } else if (!Tokens[At].is("(") && !Tokens[At].is("[")) {
      Number += !Depth && Tokens[At].is(",");
    } else if (Depth) {
      --Depth;
    } else if (isIdentifier(Tokens[At - 1])) {
      return std::pair(At - 1, Number);
    }
  }
  return std::nullopt;
}

size_t CodeTokens::endOfCall(size_t Call) const {
  size_t At = Call + 1;
  for (unsigned Depth = 1; Depth && ++At < size();)
    Depth += Tokens[At].is("(") - Tokens[At].is(")");
  return At;
}

size_t CodeTokens::endOfStatement(size_t At) const {
  while (At < size() && !Tokens[At].is(";") && !Tokens[At].is("{"))
    ++At;
  return At;
}

} // namespace kreach
