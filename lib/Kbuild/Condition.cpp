#include "Condition.h"
#include "kreach/CText/Lexer.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

using ConditionKind = Condition::Kind;

Condition combine(ConditionKind How, Condition Left, Condition Right) {
  Condition Result{How};
  for (Condition *Side : {&Left, &Right}) {
    bool Absorbs =
        How == ConditionKind::And ? Side->isNever() : Side->isAlways();
    if (Absorbs)
      return std::move(*Side);
    std::vector<Condition> Parts;
    if (Side->What == How)
      Parts = std::move(Side->Operands);
    else
      Parts.push_back(std::move(*Side));
    for (Condition &Part : Parts)
      if (!std::ranges::count(Result.Operands, Part))
        Result.Operands.push_back(std::move(Part));
  }
  if (Result.Operands.size() == 1)
    return std::move(Result.Operands[0]);
  return Result;
}

bool isComparison(std::string_view Text) {
  return Text == "=" || Text == "==" || Text == "!=" || Text == "<" ||
         Text == "<=" || Text == ">" || Text == ">=";
}

/// Both languages share "!", "&&", "||" and parentheses, and differ in what
/// stands between them.
class ConditionParser {
public:
  using Atom = Condition (*)(const std::vector<std::string_view> &);

  ConditionParser(std::string_view Text, Atom ReadAtom)
      : Tokens(Text, false), Next(Tokens.next()), ReadAtom(ReadAtom) {}

  Condition parse(std::string_view Whole) {
    Condition Result = parseOr(0);
    if (Next || TooLarge)
      return {ConditionKind::Unknown, llvm::StringRef(Whole).trim().str()};
    return Result;
  }

private:
  static constexpr unsigned MaxDepth = 64, MaxTerms = 1024;

  bool accept(std::string_view Spelling) {
    if (TooLarge || !Next.is(Spelling))
      return false;
    Next = Tokens.next();
    return true;
  }

  Condition parseOr(unsigned Depth) {
    Condition Result = parseAnd(Depth);
    while (accept("||"))
      Result = std::move(Result) || parseAnd(Depth);
    return Result;
  }

  Condition parseAnd(unsigned Depth) {
    Condition Result = parseUnary(Depth);
    while (accept("&&"))
      Result = std::move(Result) && parseUnary(Depth);
    return Result;
  }

  Condition parseUnary(unsigned Depth) {
    TooLarge |= Depth > MaxDepth || ++Terms > MaxTerms;
    if (accept("!"))
      return !parseUnary(Depth + 1);
    if (accept("(")) {
      Condition Inner = parseOr(Depth + 1);
      accept(")");
      return Inner;
    }
    std::vector<std::string_view> Words;
    for (unsigned Open = 0;
         Next && (Open || !(Next.is("&&") || Next.is("||") || Next.is(")")));
         Next = Tokens.next()) {
      Open += Next.is("(");
      Open -= Next.is(")");
      Words.push_back(Next.Text);
    }
    return ReadAtom(Words);
  }

  Lexer Tokens;
  Token Next;
  Atom ReadAtom;
  unsigned Terms = 0;
  bool TooLarge = false;
};

Condition unknownAtom(const std::vector<std::string_view> &Words) {
  std::string Text;
  for (std::string_view Word : Words) {
    if (!Text.empty() && Text.back() != '(' && Word != "(" && Word != ")")
      Text += ' ';
    Text += Word;
  }
  return {ConditionKind::Unknown, Text};
}

Condition comparison(llvm::StringRef Name, std::string_view Operator,
                     llvm::StringRef Value) {
  Value = Value.trim('"');
  if (Value == "n" && (Operator == "=" || Operator == "!="))
    return Operator == "=" ? !Condition::option(Name.str())
                           : Condition::option(Name.str());
  return {ConditionKind::Compare, Name.str(),
          std::string(Operator == "==" ? "=" : Operator), Value.str()};
}

Condition kconfigAtom(const std::vector<std::string_view> &Words) {
  if (Words.size() == 3 && isComparison(Words[1]))
    return comparison(Words[0], Words[1], Words[2]);
  if (Words.size() != 1 || !(llvm::isAlnum(Words[0][0]) || Words[0][0] == '_'))
    return unknownAtom(Words);
  if (Words[0] == "y" || Words[0] == "n")
    return Words[0] == "y" ? Condition() : Condition::never();
  return Condition::option(std::string(Words[0] == "m" ? "MODULES" : Words[0]));
}

Condition preprocessorAtom(const std::vector<std::string_view> &Spelled) {
  std::vector<std::string_view> Words = Spelled;
  std::erase_if(Words, [](auto Word) { return Word == "(" || Word == ")"; });
  if (Words.size() == 1 && (Words[0] == "0" || Words[0] == "1"))
    return Words[0] == "1" ? Condition() : Condition::never();
  if (Words.empty() || Words.size() > 3)
    return unknownAtom(Spelled);
  std::string_view Test = Words.size() == 2 ? Words[0] : "defined";
  llvm::StringRef Name = Words[Words.size() == 2];
  if (!Name.consume_front("CONFIG_"))
    return unknownAtom(Spelled);
  if (Words.size() == 3)
    return isComparison(Words[1]) ? comparison(Name, Words[1], Words[2])
                                  : unknownAtom(Spelled);
  if (Test == "IS_ENABLED" || Test == "IS_REACHABLE")
    return Condition::option(Name.str());
  if (Test == "IS_MODULE")
    return comparison(Name, "=", "m");
  if (Test == "defined" || Test == "IS_BUILTIN")
    return {ConditionKind::Defined, Name.str()};
  return unknownAtom(Spelled);
}

std::optional<bool> compareValues(const Condition &Test,
                                  const DotConfig &Config) {
  llvm::StringRef Left = Config.value(Test.Name),
                  Right = Config.Values.contains(Test.Value)
                              ? Config.value(Test.Value)
                              : std::string_view(Test.Value);
  if (Test.Operator == "=" || Test.Operator == "!=")
    return (Left == Right) == (Test.Operator == "=");
  long long A = 0, B = 0;
  if ((Left != "n" && Left.getAsInteger(0, A)) || Right.getAsInteger(0, B))
    return std::nullopt;
  return (A == B && Test.Operator.ends_with('=')) ||
         (Test.Operator[0] == '<' ? A < B : A > B);
}

} // namespace

Condition operator&&(Condition Left, Condition Right) {
  return combine(ConditionKind::And, std::move(Left), std::move(Right));
}

Condition operator||(Condition Left, Condition Right) {
  return combine(ConditionKind::Or, std::move(Left), std::move(Right));
}

/// Pushes the negation down to the leaves.
Condition operator!(Condition Operand) {
  if (Operand.What == ConditionKind::Not)
    return std::move(Operand.Operands[0]);
  if (Operand.What != ConditionKind::And && Operand.What != ConditionKind::Or)
    return {.What = ConditionKind::Not, .Operands = {std::move(Operand)}};
  Operand.What = Operand.What == ConditionKind::And ? ConditionKind::Or
                                                    : ConditionKind::And;
  for (Condition &Part : Operand.Operands)
    Part = !std::move(Part);
  return Operand;
}

Condition Condition::fromKconfig(std::string_view Text) {
  return Text.empty() ? Condition()
                      : ConditionParser(Text, kconfigAtom).parse(Text);
}

Condition Condition::fromPreprocessor(std::string_view Text) {
  return ConditionParser(Text, preprocessorAtom).parse(Text);
}

std::vector<Condition> Condition::conjuncts() const {
  return What == Kind::And ? Operands : std::vector{*this};
}

bool Condition::mentionsOptions() const {
  return What == Kind::Option || What == Kind::Defined ||
         What == Kind::Compare ||
         std::ranges::any_of(Operands, &Condition::mentionsOptions);
}

std::optional<bool> Condition::evaluate(const DotConfig &Config) const {
  if (What == Kind::And || What == Kind::Or) {
    bool Decisive = What == Kind::Or;
    std::optional<bool> Result = !Decisive;
    for (const Condition &Operand : Operands) {
      std::optional<bool> Part = Operand.evaluate(Config);
      if (Part == Decisive)
        return Decisive;
      if (!Part)
        Result.reset();
    }
    return Result;
  }
  if (What == Kind::Not) {
    std::optional<bool> Inner = Operands[0].evaluate(Config);
    return Inner ? std::optional(!*Inner) : Inner;
  }
  if (What == Kind::Unknown || Config.Values.empty())
    return std::nullopt;
  if (What == Kind::Compare)
    return compareValues(*this, Config);
  std::string_view Setting = Config.value(Name);
  if (llvm::StringRef Base = Name;
      Setting == "n" && What == Kind::Defined && Base.consume_back("_MODULE"))
    return Config.value(Base) == "m";
  return Setting != "n" && (What == Kind::Option || Setting != "m");
}

std::string Condition::text() const {
  if (What == Kind::Compare)
    return Name + Operator + Value;
  if (What == Kind::Not) {
    std::string Inner = Operands[0].text();
    bool Plain =
        Operands[0].What != Kind::Compare && Inner.find(' ') == Inner.npos;
    return Plain ? '!' + Inner : "!(" + Inner + ')';
  }
  if (What != Kind::And && What != Kind::Or)
    return Name;
  std::string Text = isNever() ? "n" : "";
  for (const Condition &Operand : Operands) {
    if (!Text.empty())
      Text += What == Kind::And ? " && " : " || ";
    Text += Operand.Operands.size() > 1 ? '(' + Operand.text() + ')'
                                        : Operand.text();
  }
  return Text;
}

Condition preprocessorCondition(std::string_view Text, unsigned Line) {
  std::vector<OpenConditional> Open;
  Lexer Tokens(Text);
  for (Token Next; (Next = Tokens.next()) && Next.Line < Line;) {
    if (Next.What != Token::Kind::Directive)
      continue;
    std::string_view Name = Lexer(Next.Text, false).next().Text;
    bool Opens = Name.starts_with("if"), Continues = Name.starts_with("el");
    if (Name == "endif" && !Open.empty())
      Open.pop_back();
    if (!Opens && (!Continues || Open.empty()))
      continue;
    std::string Test(Name.end(), Next.Text.end());
    if (Name.ends_with("def"))
      Test.insert(0, Name.ends_with("ndef") ? "!defined" : "defined");
    if (Opens)
      Open.emplace_back();
    Condition Own =
        Name == "else" ? Condition() : Condition::fromPreprocessor(Test);
    Open.back().enterBranch(Own);
  }
  Condition Result;
  for (OpenConditional &Enclosing : llvm::reverse(Open))
    Result = std::move(Result) && std::move(Enclosing.Branch);
  return Result;
}

} // namespace kreach
