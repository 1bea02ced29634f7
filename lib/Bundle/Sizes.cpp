#include "Sizes.h"
#include "kreach/CText/Comments.h"
#include "kreach/CText/Lexer.h"
#include "kreach/Support/Lists.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <map>
#include <set>

namespace kreach {
namespace {

/// How a function's text uses its words.
struct SpelledWords {
  /// Those after "." or "->", and those beside a comparison or a bracket.
  std::set<std::string_view> Members, Bounds;
  /// The tags of the structs whose size is taken, by name or by a variable.
  std::set<std::string_view> Measured;

  explicit SpelledWords(std::string_view Text) {
    constexpr size_t Margin = 4;
    std::vector<std::string_view> Words(Margin);
    for (Lexer Reader(Text); Token Next = Reader.next();)
      Words.push_back(Next.Text);
    Words.resize(Words.size() + Margin);

    auto IsBound = [](std::string_view Sign) {
      return Sign == "<" || Sign == ">" || Sign == "<=" || Sign == ">=" ||
             Sign == "[" || Sign == "]";
    };
    std::map<std::string_view, std::string_view> Tags;
    for (size_t At = Margin; At + Margin < Words.size(); ++At) {
      std::string_view Word = Words[At];
      if (Words[At - 1] == "." || Words[At - 1] == "->")
        Members.insert(Word);
      if (IsBound(Words[At - 1]) || IsBound(Words[At + 1]))
        Bounds.insert(Word);
      if (Word == "struct")
        Tags[Words[At + 2 + (Words[At + 2] == "*")]] = Words[At + 1];
      if (Word != "sizeof")
        continue;
      size_t Name = At + 2 + (Words[At + 2] == "*");
      if (Words[Name] == "struct")
        Measured.insert(Words[Name + 1]);
      else if (Words[Name + 1] == ")" && Tags.contains(Words[Name]))
        Measured.insert(Tags[Words[Name]]);
    }
  }
};

/// Of several records with one name, the one beside \p File. Null if there is
/// none or if that leaves a choice, since a wrong size would mislead.
const RecordLayout *layoutSeenFrom(const Graph &Calls, std::string_view Name,
                                   std::string_view File) {
  const RecordLayout *Best = nullptr;
  unsigned Nearest = 3;
  bool IsTied = false;
  for (const RecordLayout &One : Calls.recordsNamed(Name)) {
    std::string_view Own = Calls.text(One.File);
    unsigned Distance = Own == File                             ? 0
                        : directoryOf(Own) == directoryOf(File) ? 1
                                                                : 2;
    if (Distance < Nearest)
      std::tie(Best, Nearest, IsTied) = std::tuple(&One, Distance, false);
    else if (Distance == Nearest)
      IsTied |= One.Size != Best->Size;
  }
  return IsTied ? nullptr : Best;
}

std::string codeAt(const Index &Kernel, std::string_view File, unsigned Line) {
  constexpr size_t Longest = 160;
  const std::vector<std::string> &Lines = Kernel.sourceLines(File);
  return Line - 1 < Lines.size()
             ? oneLine(withoutComments(Lines[Line - 1]), Longest)
             : "";
}

} // namespace

std::string codeOfFunction(const Index &Kernel, FunctionId Id) {
  const Graph &Calls = Kernel.graph();
  const std::vector<std::string> &Lines = Kernel.sourceLines(Calls.file(Id));
  std::string Text;
  for (size_t Line = Calls[Id].BeginLine;
       Line && Line <= std::min<size_t>(Calls[Id].EndLine, Lines.size());
       ++Line)
    (Text += Lines[Line - 1]) += '\n';
  return withoutComments(Text);
}

std::vector<std::string> sizesIn(const Index &Kernel, const Signals &Found,
                                 FunctionId Id) {
  const Graph &Calls = Kernel.graph();
  std::string_view File = Calls.file(Id);
  std::string Text = codeOfFunction(Kernel, Id);
  SpelledWords Spelled(Text);

  std::vector<std::string> Sizes;
  for (Table<FieldUse> Uses : Found.fieldsOf(Id)) {
    std::string_view Name = Calls.text(Uses[0].Field);
    if (!Spelled.Members.contains(memberOf(Name)))
      continue;
    const RecordLayout *Layout = layoutSeenFrom(Calls, recordOf(Name), File);
    if (!Layout)
      continue;
    for (const Field &Part : Calls.Fields[Layout->Fields])
      if (Part.Name == Uses[0].Field && Part.Form == Shape::Array)
        Sizes.push_back(fmt::format(
            "in {}: {} {}", oneLine(recordOf(Name)),
            codeAt(Kernel, Calls.text(Layout->File), Part.Line),
            Part.BitSize ? counted(Part.BitSize / 8, "byte") : "flexible"));
  }
  for (std::string_view Tag : Spelled.Measured)
    if (const RecordLayout *Layout = layoutSeenFrom(Calls, Tag, File))
      Sizes.push_back(fmt::format("sizeof(struct {}) = {}", Tag, Layout->Size));
  for (const MacroUse &Macro : Calls.macrosOf(Id))
    if (Macro.Line == Macro.EndLine &&
        Spelled.Bounds.contains(Calls.text(Macro.Name)))
      Sizes.push_back(codeAt(Kernel, Calls.text(Macro.File), Macro.Line));
  std::erase(Sizes, "");
  sortDistinct(Sizes);
  return Sizes;
}

} // namespace kreach
