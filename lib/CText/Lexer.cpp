#include "kreach/CText/Lexer.h"
#include <algorithm>

namespace kreach {
namespace {

bool isWordCharacter(char C) {
  return (C >= 'a' && C <= 'z') || (C >= 'A' && C <= 'Z') ||
         (C >= '0' && C <= '9') || C == '_';
}

} // namespace

bool Lexer::skipContinuation() {
  if (Text[At] != '\\')
    return false;
  size_t Next = At + 1 + Text.substr(At + 1).starts_with('\r');
  if (!Text.substr(Next).starts_with('\n'))
    return false;
  At = Next + 1;
  ++Line;
  return true;
}

bool Lexer::skipComment() {
  if (Text[At] != '/' || At + 1 == Text.size())
    return false;
  if (Text[At + 1] == '/') {
    At = std::min(Text.find('\n', At), Text.size());
    return true;
  }
  if (Text[At + 1] != '*')
    return false;
  size_t Close = Text.find("*/", At + 2);
  size_t End = Close == Text.npos ? Text.size() : Close + 2;
  Line += std::count(Text.begin() + At, Text.begin() + End, '\n');
  At = End;
  return true;
}

/// A stray quote, as in the prose under "#if 0", ends with its line.
void Lexer::skipLiteral() {
  char Quote = Text[At++];
  while (At < Text.size() && Text[At] != '\n') {
    if (skipContinuation())
      continue;
    char C = Text[At++];
    if (C == Quote)
      return;
    if (C == '\\' && At < Text.size())
      ++At;
  }
}

void Lexer::skipDirective() {
  while (At < Text.size() && Text[At] != '\n') {
    char C = Text[At];
    if (C == '"' || C == '\'')
      skipLiteral();
    else if (!(C == '/' && skipComment()) && !(C == '\\' && skipContinuation()))
      ++At;
  }
}

void Lexer::skipPunctuation() {
  constexpr std::string_view Doubled = "&|+-<>#", BeforeEquals = "=!<>+-*/%&|^";
  char First = Text[At++], Second = At < Text.size() ? Text[At] : 0;
  if ((Second == First && Doubled.find(First) != Text.npos) ||
      (Second == '=' && BeforeEquals.find(First) != Text.npos) ||
      (First == '-' && Second == '>'))
    ++At;
  if ((First == '<' || First == '>') && Second == First &&
      Text.substr(At).starts_with('='))
    ++At;
}

Token Lexer::next() {
  while (At < Text.size()) {
    char C = Text[At];
    if (C == '\n' || C == ' ' || C == '\t' || C == '\r' || C == '\f') {
      AtLineStart |= C == '\n';
      Line += C == '\n';
      ++At;
      continue;
    }
    if ((C == '/' && skipComment()) || (C == '\\' && skipContinuation()))
      continue;

    Token Found{Token::Kind::Punctuation, {}, Line};
    size_t Start = At;
    if (isWordCharacter(C)) {
      Found.What = Token::Kind::Word;
      while (At < Text.size() && isWordCharacter(Text[At]))
        ++At;
    } else if (C == '"' || C == '\'') {
      Found.What = Token::Kind::Literal;
      skipLiteral();
    } else if (C == '#' && Directives && AtLineStart) {
      Found.What = Token::Kind::Directive;
      Start = ++At;
      skipDirective();
    } else {
      skipPunctuation();
    }
    AtLineStart = false;
    Found.Text = Text.substr(Start, At - Start);
    return Found;
  }
  return {Token::Kind::End, {}, Line};
}

} // namespace kreach
