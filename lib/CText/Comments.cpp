#include "kreach/CText/Comments.h"
#include "kreach/CText/Lexer.h"
#include "kreach/Support/Text.h"

namespace kreach {

std::string withoutComments(std::string_view Text) {
  std::string Code(Text);
  for (char &Letter : Code)
    if (Letter != '\n' && Letter != '\t')
      Letter = ' ';
  for (Lexer Tokens(Text, /*Directives=*/false); Token Next = Tokens.next();)
    Next.Text.copy(&Code[Next.Text.data() - Text.data()], Next.Text.size());
  return Code;
}

std::string codeOnLine(std::string_view Line) {
  std::string_view Text = trim(Line);
  if (Text == "*" || Text.starts_with("* ") || Text.starts_with("*\t") ||
      Text.starts_with("*/"))
    return "";
  return std::string(trim(withoutComments(Text)));
}

} // namespace kreach
