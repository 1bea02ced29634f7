// Function definitions by their shape: at file level, a name, a list in
// parentheses and a brace.
#include "kreach/CText/Definitions.h"
#include "kreach/CText/Lexer.h"
#include "kreach/CText/SourceNames.h"
#include <algorithm>

namespace kreach {
namespace {

class DefinitionFinder {
public:
  explicit DefinitionFinder(std::string_view File) : File(File) {}

  void take(const Token &Next) {
    if (Next.What == Token::Kind::Directive)
      return takeDirective(Lexer(Next.Text, false).next().Text);
    if (Now.Braces)
      takeInBody(Next);
    else
      takeAtFileLevel(Next);
    Previous = Next;
  }

  std::vector<LexicalDefinition> Found;

private:
  struct Position {
    unsigned Braces = 0, Parentheses = 0;
    /// The last "Name(Argument" of this declaration.
    Token Name, Argument;
    bool Initialises = false, InFunction = false;
  };

  /// Each branch starts where its #if did: two may open the same brace.
  void takeDirective(std::string_view Name) {
    if (Name.starts_with("if"))
      AtIf.push_back(Now);
    else if (!AtIf.empty() && Name.starts_with("el"))
      Now = AtIf.back();
    else if (!AtIf.empty() && Name == "endif")
      AtIf.pop_back();
  }

  void takeInBody(const Token &Next) {
    if (Next.What != Token::Kind::Punctuation)
      return;
    Now.Braces += Next.is("{");
    if (!Next.is("}") || --Now.Braces)
      return;
    // A head that differs by #if branch gave several definitions one body.
    for (auto Open = Found.rbegin();
         Now.InFunction && Open != Found.rend() && !Open->EndLine; ++Open)
      Open->EndLine = Next.Line;
    Now = {.Parentheses = Now.Parentheses};
  }

  void takeAtFileLevel(const Token &Next) {
    if (Next.is("(")) {
      if (!Now.Parentheses++ && Previous.What == Token::Kind::Word &&
          !std::ranges::count(sourceNames().Annotations, Previous.Text))
        Now.Name = Previous, Now.Argument = {};
    } else if (Next.is(")")) {
      Now.Parentheses -= Now.Parentheses > 0;
    } else if (Next.is("{")) {
      Now.Braces = 1;
      Now.InFunction = Now.Name && !Now.Initialises && !Now.Parentheses &&
                       (Previous.is(")") || Previous.Text.starts_with("__"));
      if (Now.InFunction)
        Found.push_back({definedName(), std::string(File), Now.Name.Line, 0});
    } else if (Now.Parentheses) {
      if (!Now.Argument && Next.What == Token::Kind::Word)
        Now.Argument = Next;
    } else if (Next.is(";")) {
      Now = {};
    } else if (Next.is("=")) {
      Now.Initialises = true;
    } else if (Next.is("struct") || Next.is("union") || Next.is("enum")) {
      Now.Name = {};
    }
  }

  std::string definedName() const {
    std::string Made =
        sourceNames().definedBy(Now.Name.Text, Now.Argument.Text);
    return Made.empty() ? std::string(Now.Name.Text) : Made;
  }

  std::string_view File;
  Position Now;
  std::vector<Position> AtIf;
  Token Previous;
};

} // namespace

std::vector<LexicalDefinition> findDefinitions(std::string_view Text,
                                               std::string_view File) {
  // Register tables of many megabytes hold nothing but #define.
  if (Text.find('{') == Text.npos)
    return {};
  DefinitionFinder Finder(File);
  Lexer Tokens(Text);
  while (Token Next = Tokens.next())
    Finder.take(Next);
  for (LexicalDefinition &Definition : Finder.Found)
    Definition.EndLine = std::max(Definition.EndLine, Definition.Line);
  return std::move(Finder.Found);
}

} // namespace kreach
