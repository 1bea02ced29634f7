#include "FixShape.h"
#include "kreach/CText/Comments.h"
#include "kreach/CText/Lexer.h"
#include "kreach/History/PatchShape.h"
#include "kreach/Patch/Apply.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <unordered_set>

namespace kreach {
namespace {

bool isCWord(std::string_view Word) {
  static const std::set<std::string_view> Words = {
      "if",     "else",     "for",      "while", "do",   "switch", "case",
      "goto",   "return",   "break",    "int",   "long", "char",   "bool",
      "void",   "unsigned", "continue", "const", "u8",   "u16",    "u32",
      "sizeof", "struct",   "static",   "true",  "u64",  "false",  "size_t"};
  return Words.contains(Word);
}

/// "foo()", "->foo", "struct foo" or "FOO"; empty for a local or a keyword.
std::string nameAt(std::span<const Token> Tokens, size_t At) {
  std::string_view Word = Tokens[At].Text;
  if (Tokens[At].What != Token::Kind::Word || isCWord(Word) ||
      std::isdigit(uint8_t(Word[0])))
    return "";
  if (At && (Tokens[At - 1].is("->") || Tokens[At - 1].is(".")))
    return "->" + std::string(Word);
  if (At && Tokens[At - 1].is("struct"))
    return "struct " + std::string(Word);
  if (At + 1 < Tokens.size() && Tokens[At + 1].is("("))
    return std::string(Word) + "()";
  return std::ranges::none_of(Word, [](char C) { return C >= 'a' && C <= 'z'; })
             ? std::string(Word)
             : "";
}

/// Returns the hash of the whole line, or 0 if it has no code.
uint64_t addTermsOfLine(std::string_view Line, std::vector<CodeTerm> &Terms) {
  constexpr size_t LongestLine = 400;
  std::vector<Token> Tokens;
  std::string Code = codeOnLine(Line.substr(0, LongestLine));
  Lexer Reader(Code, false);
  while (Token Next = Reader.next())
    if (!Next.is("{") && !Next.is("}"))
      Tokens.push_back(Next);
  std::vector<uint64_t> Blanked;
  uint64_t Whole = 0, Skeleton = 1;
  for (size_t At = 0; At < Tokens.size(); ++At) {
    std::string Name = nameAt(Tokens, At);
    std::string_view Text = Tokens[At].Text;
    bool IsFixed = Tokens[At].What == Token::Kind::Punctuation ||
                   isCWord(Text) || std::isdigit(uint8_t(Text[0]));
    Blanked.push_back(hashBytes(IsFixed ? Text : Name));
    Whole = mixHash(Whole, Blanked.back());
    Skeleton = mixHash(Skeleton, IsFixed ? Blanked.back() : 0);
    if (!Name.empty())
      Terms.push_back({hashBytes(Name), 1, Name});
    else if (!IsFixed)
      Terms.push_back({hashBytes(Text), 0.2F});
    if (At >= 2)
      Terms.push_back(
          {mixHash(mixHash(Blanked[At - 2], Blanked[At - 1]), Blanked[At]),
           1.5F / Tokens.size()});
  }
  if (Whole)
    Terms.insert(Terms.end(), {{Whole, 0.6F}, {Skeleton, 0.6F}});
  return Whole;
}

std::unordered_set<uint64_t> hashesOf(const LineTerms &Lines) {
  std::unordered_set<uint64_t> Hashes;
  for (const std::vector<CodeTerm> &Line : Lines)
    for (const CodeTerm &Term : Line)
      Hashes.insert(Term.Hash);
  return Hashes;
}

void raiseTerm(FixShape::Terms &Terms, const CodeTerm &Term, double Factor,
               bool IsLoose = false) {
  FixShape::Term &Known = Terms[Term.Hash];
  if (Term.Weight * Factor > Known.Weight)
    Known = {Term.Weight * Factor, Term.Name, IsLoose};
}

/// Sets the shape's Origin and Lines. Returns the function's lines outside the
/// hunk, which are the same before and after the fix.
std::vector<std::string> placeHunk(TreeFunctions &Tree, const FileDiff &File,
                                   const Hunk &Part, FixShape &Shape) {
  std::span<const std::string> Text = Tree.index().sourceLines(File.path());
  Shape.Lines = locateSide(Text, Part, '+');
  if (!Shape.Lines.Count)
    Shape.Lines = locateSide(Text, Part, '-');
  unsigned Changed =
      Shape.Lines.First +
      (std::ranges::find_if(Part.Lines,
                            [](const std::string &L) { return L[0] != ' '; }) -
       Part.Lines.begin());
  Shape.Origin.File = File.path();
  for (const CodePlace &Place : Tree.functionsIn(File.path()))
    if (Shape.Lines.Count && Place.holds(Changed))
      Shape.Origin = Place;
  if (!Shape.Lines.Count)
    for (const Frame &Named :
         shapeOf({{File.OldPath, File.NewPath, "", false, {Part}}}).Functions)
      Shape.Origin = Tree.find(Named);

  std::vector<std::string> Rest;
  std::vector<std::string_view> NewSide = Part.side('+');
  for (unsigned Line = Shape.Origin.Line;
       const std::string &Own : Tree.linesOf(Shape.Origin))
    if (Shape.Lines.Count ? !Shape.Lines.contains(Line++)
                          : !std::ranges::count(NewSide, Own))
      Rest.push_back(Own);
  return Rest;
}

/// For each line of the old side, how many lines of code lie between it and the
/// nearest change, plus one; 0 for a removed line.
std::vector<size_t> distancesFromChange(const Hunk &Part) {
  std::vector<size_t> Far(Part.Lines.size(), Part.Lines.size());
  auto Sweep = [&](size_t At, size_t &Run) {
    const std::string &Line = Part.Lines[At];
    Run = Line[0] != ' ' ? 0 : Run + (codeOf(Line).size() > 1);
    Far[At] = std::min(Far[At], Run);
  };
  for (size_t At = 0, Down = Far.size(), Up = Down; At < Far.size(); ++At)
    Sweep(At, Down), Sweep(Far.size() - 1 - At, Up);
  std::vector<size_t> OldSide;
  for (size_t At = 0; At < Far.size(); ++At)
    if (Part.Lines[At][0] != '+')
      OldSide.push_back(Far[At]);
  return OldSide;
}

/// The hunk within the rest of its function, where the value that it tests may
/// be made or used.
std::vector<std::string> signedFunction(TreeFunctions &Tree, const Hunk &Part,
                                        const FixShape &Shape) {
  if (!Shape.Lines.Count || !Shape.Origin.isInTree())
    return Part.Lines;
  std::vector<std::string> Above, Below;
  for (unsigned Line = Shape.Origin.Line;
       const std::string &Own : Tree.linesOf(Shape.Origin)) {
    if (!Shape.Lines.contains(Line))
      (Line < Shape.Lines.First ? Above : Below).push_back(' ' + Own);
    ++Line;
  }
  appendRows(Above, Part.Lines);
  appendRows(Above, Below);
  return Above;
}

FixShape shapeOfHunk(TreeFunctions &Tree, const FileDiff &File,
                     const Hunk &Part) {
  FixShape Shape;
  std::unordered_set<uint64_t> Elsewhere =
      hashesOf(termsOfLines(placeHunk(Tree, File, Part, Shape)));
  auto TermsOfSide = [&](char Sign) {
    std::vector<std::string_view> Side = Part.side(Sign);
    return termsOfLines(std::vector<std::string>(Side.begin(), Side.end()));
  };
  LineTerms Old = TermsOfSide('-'), New = TermsOfSide('+');
  std::unordered_set<uint64_t> Before = hashesOf(Old), After = hashesOf(New);
  std::vector<size_t> Far = distancesFromChange(Part);
  for (size_t Line = 0; Line < Old.size(); ++Line)
    for (const CodeTerm &Term : Old[Line]) {
      Shape.OnlyAdds &= Far[Line] != 0;
      raiseTerm(Shape.Flaw, Term,
                !After.contains(Term.Hash) ? 4
                : Far[Line] == 0           ? 2.5
                                           : 1.0 / Far[Line]);
    }

  // A name that the fix uses and the function had already is what the fix is
  // about: the field that it checks, the object that it frees.
  size_t Line = 0;
  for (const std::string &Signed : Part.Lines) {
    if (Signed[0] == '-')
      continue;
    for (const CodeTerm &Term : New[Line++]) {
      bool IsOld = Before.contains(Term.Hash),
           IsSubject = !Term.Name.empty() && Signed[0] == '+' &&
                       (IsOld || Elsewhere.contains(Term.Hash));
      if (IsSubject)
        raiseTerm(Shape.Flaw, Term, IsOld ? 2.5 : 1.5, !IsOld);
      if (!IsOld)
        raiseTerm(Shape.Cure, Term, Elsewhere.contains(Term.Hash) ? 0.3 : 1);
    }
  }
  Shape.Omitted = omissionIn(signedFunction(Tree, Part, Shape));
  // The function may have the cure elsewhere, and that is no part of the flaw.
  Shape.Flaw.erase(hashBytes(Shape.Omitted.Cure + "()"));
  for (const Omission::Anchor &One : Shape.Omitted.Anchors)
    raiseTerm(Shape.Flaw, {hashBytes(One.Name), 1, One.Name},
              Shape.Omitted.Is == Omission::Kind::Step   ? 1
              : Shape.Omitted.Is == Omission::Kind::Lock ? 2.5
                                                         : 5);
  Shape.Reach = std::clamp<size_t>(Old.size(), 6, 20);
  return Shape;
}

bool changesCode(const FileDiff &File, const Hunk &Part) {
  return !File.OldPath.empty() &&
         (File.path().ends_with(".c") || File.path().ends_with(".h")) &&
         std::ranges::any_of(Part.Lines, [](const std::string &Line) {
           std::string Text = codeOf(Line.substr(1));
           return Line[0] != ' ' && Text.size() > 1 && Text[0] != '#';
         });
}

} // namespace

size_t searchableHunks(std::span<const FileDiff> Fix) {
  size_t Count = 0;
  for (const FileDiff &File : Fix)
    for (const Hunk &Part : File.Hunks)
      Count += changesCode(File, Part);
  return Count;
}

LineTerms termsOfLines(std::span<const std::string> Lines) {
  LineTerms Terms(Lines.size());
  uint64_t Previous = 0;
  for (size_t At = 0; At < Lines.size(); ++At)
    if (uint64_t Whole = addTermsOfLine(Lines[At], Terms[At])) {
      if (Previous)
        Terms[At].push_back({mixHash(Previous, ~Whole), 0.5F});
      Previous = Whole;
    }
  return Terms;
}

std::vector<FixShape> fixShapes(TreeFunctions &Tree,
                                std::span<const FileDiff> Fix) {
  std::vector<FixShape> Shapes;
  for (const FileDiff &File : Fix)
    for (const Hunk &Part : File.Hunks)
      if (Shapes.size() < MaxFixHunks && changesCode(File, Part))
        Shapes.push_back(shapeOfHunk(Tree, File, Part));
  return Shapes;
}

} // namespace kreach
