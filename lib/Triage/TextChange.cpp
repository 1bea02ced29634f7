#include "TextChange.h"
#include "kreach/Kbuild/SourceConditions.h"

namespace kreach {
namespace {

using TokenSpan = std::span<const Token>;

bool isCallAt(TokenSpan Tokens, size_t I) {
  constexpr std::string_view Keywords[] = {"if", "for", "while", "switch",
                                           "return"};
  return I + 1 < Tokens.size() && Tokens[I].What == Token::Kind::Word &&
         Tokens[I + 1].is("(") && !std::ranges::count(Keywords, Tokens[I].Text);
}

/// The position of the ';' if a call at \p I is a whole statement, else 0.
size_t endOfCallStatement(TokenSpan Tokens, size_t I) {
  constexpr std::string_view Before[] = {";", "{", "}", ")", ":", "else", "\n"};
  if (!I || !isCallAt(Tokens, I) ||
      !std::ranges::count(Before, Tokens[I - 1].Text))
    return 0;
  size_t End = I + 2;
  for (unsigned Open = 1; Open && End < Tokens.size(); ++End)
    Open += Tokens[End].is("(") - Tokens[End].is(")");
  return End < Tokens.size() && Tokens[End].is(";") ? End : 0;
}

/// Words or a format, unlike the "eth0" of set_info(dev, "eth0").
bool isMessage(const Token &Argument) {
  return Argument.Text.starts_with('"') &&
         Argument.Text.find_first_of(" %\\") != Argument.Text.npos;
}

bool isHarmless(TokenSpan Arguments, const TriageRules &Rules) {
  constexpr std::string_view Comparisons[] = {"==", "!=", "<=", ">="};
  for (size_t I = 0; I < Arguments.size(); ++I) {
    std::string_view Text = Arguments[I].Text;
    bool Assigns =
        Text == "++" || Text == "--" ||
        (Text.ends_with('=') && !std::ranges::count(Comparisons, Text));
    if (Assigns || (isCallAt(Arguments, I) && !Rules.isPure(Text)))
      return false;
  }
  return true;
}

std::vector<std::string_view> callsIn(TokenSpan Tokens,
                                      const TriageRules &Rules) {
  std::vector<std::string_view> Names;
  for (size_t I = 0; I < Tokens.size(); ++I)
    if (isCallAt(Tokens, I) && !Rules.isPure(Tokens[I].Text))
      Names.push_back(Tokens[I].Text);
  return Names;
}

FunctionChange::Extent extentOf(TokenSpan Before, TokenSpan After,
                                const TriageRules &Rules) {
  using Extent = FunctionChange::Extent;
  LogSplit Old(Before, Rules), New(After, Rules);
  if (sameTokens(Old.Rest, New.Rest) && Old.PlainlyHarmless &&
      New.PlainlyHarmless)
    return Extent::Logging;
  // An assertion that this config compiles to nothing shows only as a new call.
  return !sameTokens(Old.Logging, New.Logging) &&
                 callsIn(Old.Rest, Rules) == callsIn(New.Rest, Rules)
             ? Extent::MaybeLogging
             : Extent::Code;
}

/// One side of a file, cut into its functions and the rest.
struct Outline {
  struct Part {
    LexicalDefinition Defined;
    TokenSpan Tokens;
  };
  std::vector<Token> All, Outside;
  /// By name and turn: each branch of an #if may define the name.
  std::map<std::pair<std::string, unsigned>, Part> Functions;

  explicit Outline(std::string_view Text) : All(tokensOf(Text)) {
    auto Done = All.begin();
    std::map<std::string, unsigned> Turns;
    for (LexicalDefinition &Defined : findDefinitions(Text, "")) {
      auto First = std::ranges::lower_bound(Done, All.end(), Defined.Line, {},
                                            &Token::Line),
           Last = std::ranges::upper_bound(First, All.end(), Defined.EndLine,
                                           {}, &Token::Line);
      while (First != Done && !First[-1].is(";") && !First[-1].is("}") &&
             !First[-1].is("\n"))
        --First;
      Outside.insert(Outside.end(), Done, First);
      Functions[{Defined.Name, Turns[Defined.Name]++}] = {Defined,
                                                          {First, Last}};
      Done = Last;
    }
    Outside.insert(Outside.end(), Done, All.end());
  }
};

std::vector<unsigned> linesWithTokens(const std::vector<unsigned> &Lines,
                                      const std::vector<Token> &Tokens) {
  std::vector<unsigned> Kept;
  for (unsigned Line : Lines)
    if (std::ranges::binary_search(Tokens, Line, {}, &Token::Line))
      Kept.push_back(Line);
  return Kept;
}

/// Notes what the changed lines among the tokens outside functions belong to.
void describeOutside(const std::vector<Token> &Tokens,
                     const std::vector<unsigned> &Lines, TextChange &Change) {
  std::string_view Directive, Macro;
  int Braces = 0;
  for (size_t I = 0; I < Tokens.size(); ++I) {
    if (Tokens[I].is("#") && Directive.empty() && I + 2 < Tokens.size()) {
      Directive = Tokens[I + 1].Text;
      Macro = Directive == "define" ? Tokens[I + 2].Text : "";
    }
    Braces += Directive.empty() ? Tokens[I].is("{") - Tokens[I].is("}") : 0;
    if (std::ranges::binary_search(Lines, Tokens[I].Line)) {
      if (!Macro.empty())
        Change.Macros.emplace(Macro);
      Change.OnlyDeclarations &=
          Directive == "include" ||
          (Directive.empty() && !Braces && !Tokens[I].is("="));
    }
    if (Tokens[I].is("\n"))
      Directive = Macro = {};
  }
}

} // namespace

std::vector<Token> tokensOf(std::string_view Text) {
  std::vector<Token> Tokens;
  Lexer Outer(Text);
  while (Token Next = Outer.next()) {
    if (Next.What != Token::Kind::Directive) {
      Tokens.push_back(Next);
      continue;
    }
    Tokens.push_back({Token::Kind::Punctuation, "#", Next.Line});
    Lexer Inner(Next.Text, false);
    while (Token Part = Inner.next())
      Tokens.push_back({Part.What, Part.Text, Next.Line + Part.Line - 1});
    Tokens.push_back({Token::Kind::Punctuation, "\n", Tokens.back().Line});
  }
  return Tokens;
}

bool sameTokens(TokenSpan One, TokenSpan Other) {
  return std::ranges::equal(One, Other, {}, &Token::Text, &Token::Text);
}

LogSplit::LogSplit(TokenSpan Tokens, const TriageRules &Rules) {
  for (size_t I = 0; I < Tokens.size(); ++I) {
    size_t End = endOfCallStatement(Tokens, I);
    TokenSpan Arguments = End ? Tokens.subspan(I + 1, End - I) : TokenSpan();
    if (!End || !Rules.isLogging(Tokens[I].Text,
                                 std::ranges::any_of(Arguments, isMessage))) {
      Rest.push_back(Tokens[I]);
      continue;
    }
    Names.emplace(Tokens[I].Text);
    Logging.insert(Logging.end(), Tokens.begin() + I, Tokens.begin() + End);
    PlainlyHarmless &= isHarmless(Arguments, Rules);
    // Or the `if` would seem to govern the next statement.
    if (Tokens[I - 1].is(")") || Tokens[I - 1].is("else"))
      Rest.push_back(Tokens[End]);
    I = End;
  }
}

TextChange::TextChange(const FileVersions &File, const TriageRules &Rules)
    : File(&File) {
  using Extent = FunctionChange::Extent;
  std::string_view Before = File.Before ? *File.Before : std::string_view(),
                   After = File.After ? *File.After : std::string_view();
  Outline Old(Before), New(After);
  auto Add = [&](const Outline::Part &Part, Extent How) {
    Functions.push_back(
        {Part.Defined.Name, Part.Defined.Line, Part.Defined.EndLine, How});
  };
  for (const auto &[Key, Part] : New.Functions)
    if (auto Earlier = Old.Functions.find(Key); Earlier == Old.Functions.end())
      Add(Part, Extent::Added);
    else if (!sameTokens(Earlier->second.Tokens, Part.Tokens))
      Add(Part, extentOf(Earlier->second.Tokens, Part.Tokens, Rules));
  std::ranges::stable_sort(Functions, {}, &FunctionChange::Line);
  for (const auto &[Key, Part] : Old.Functions)
    if (!New.Functions.contains(Key))
      Add(Part, Extent::Removed);

  const ChangedLines &All = AllLines = changedLines(Before, After);
  Lines = {linesWithTokens(All.Removed, Old.All),
           linesWithTokens(All.Added, New.All)};
  OutsideFunctions = !sameTokens(Old.Outside, New.Outside);
  if (!OutsideFunctions)
    return;
  DefinesTracepoints =
      File.Path.ends_with(".h") &&
      (File.After ? After : Before).find("\n#define TRACE_SYSTEM") !=
          After.npos;
  OtherLines = {linesWithTokens(All.Removed, Old.Outside),
                linesWithTokens(All.Added, New.Outside)};
  describeOutside(Old.Outside, OtherLines.Removed, *this);
  describeOutside(New.Outside, OtherLines.Added, *this);
}

} // namespace kreach
