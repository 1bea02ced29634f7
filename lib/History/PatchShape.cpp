#include "kreach/History/PatchShape.h"
#include "kreach/CText/Comments.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Patch/Patch.h"
#include <algorithm>
#include <set>

namespace kreach {
namespace {

/// The function whose definition starts on this line; empty if none does.
std::string definedOn(std::string_view Line) {
  static const Regex Macro(R"(^([A-Z]\w*)\((\w+))");
  static const Regex Definition(
      R"(^(?:[A-Za-z_][\w \t*]*?[ \t*])?(\w*[a-z]\w*)\([^;]*$)");
  if (auto Parts = Macro.find(Line))
    if (std::string Name = sourceNames().definedBy((*Parts)[1], (*Parts)[2]);
        !Name.empty())
      return Name;
  return std::string(Definition.group(Line));
}

void addChangedFunctions(const std::string &File, const Hunk &Changes,
                         PatchShape &Into) {
  static const Regex Heading(R"(@@ .*?@@ ?(.*))");
  static const Regex EndsFunction(R"(^(?:\}|struct \w+ \{|#define))");
  std::string Current = definedOn(Heading.group(Changes.Header));
  for (std::string_view Line : Changes.Lines) {
    std::string_view Text = Line.substr(1);
    // A function that the patch adds is no place in the code before it.
    if (std::string Name = definedOn(Text); !Name.empty() && Name != Current)
      Current = Line[0] == '+' ? "" : Name;
    if (Frame Changed{Current, File}; Line[0] != ' ' && !Current.empty() &&
                                      !codeOf(Text).empty() &&
                                      !Into.changes(Changed))
      Into.Functions.push_back(Changed);
    if (EndsFunction.matches(Text))
      Current.clear();
  }
}

DiffLines linesOf(const std::vector<FileDiff> &Files) {
  DiffLines Lines;
  for (const FileDiff &File : Files)
    for (const Hunk &Changes : File.Hunks)
      for (const std::string &Line : Changes.Lines)
        if (Line[0] != ' ')
          (Line[0] == '+' ? Lines.Added : Lines.Removed)
              .push_back(Line.substr(1));
  return Lines;
}

std::multiset<std::string> codeIn(const std::vector<std::string> &Lines) {
  std::multiset<std::string> Code;
  for (const std::string &Line : Lines)
    if (std::string Kept = codeOf(Line); Kept.size() > 1)
      Code.insert(std::move(Kept));
  return Code;
}

bool changesOnlyTypes(const DiffLines &Lines) {
  static const Regex Type(
      R"(\(?\b(?:(?:unsigned|signed|long|int|short|char|bool)"
      R"(|_*[us](?:8|16|32|64)|\w+_t)\b ?)+\)?|\b(1)U?L*\b)");
  std::set<std::string> Untyped;
  for (const std::string &Line : Lines.Removed)
    if (!std::ranges::count(Lines.Added, Line))
      Untyped.insert(codeOf(Type.replace(Line, R"(\1)")));
  return std::ranges::any_of(Lines.Added, [&](const std::string &Line) {
    return Type.matches(Line) &&
           !codeIn(Lines.Removed).contains(codeOf(Line)) &&
           Untyped.contains(codeOf(Type.replace(Line, R"(\1)")));
  });
}

std::vector<std::string> patternsOf(const DiffLines &Lines) {
  constexpr size_t LongestCompared = 200;
  std::multiset<std::string> Added = codeIn(Lines.Added),
                             Removed = codeIn(Lines.Removed);
  std::vector<std::string> Patterns;
  // A pattern needs more lines added than removed.
  for (const auto &[Name, Form] : sourceNames().FixPatterns) {
    auto Matches = [&](const std::string &Line) { return Form.matches(Line); };
    if (std::ranges::count_if(Added, Matches) >
        std::ranges::count_if(Removed, Matches))
      Patterns.emplace_back(Name);
  }
  size_t Moved = std::ranges::count_if(
      Removed, [&](const std::string &Line) { return Added.contains(Line); });
  if (Moved && 2 * Moved > std::max(Added.size(), Removed.size()))
    Patterns.emplace_back("order");
  if (Added.size() + Removed.size() < LongestCompared &&
      changesOnlyTypes(Lines))
    Patterns.emplace_back("type");
  if (Removed.size() > 3 * Added.size())
    Patterns.emplace_back("remove-code");
  if (Patterns.empty())
    Patterns.emplace_back("other");
  return Patterns;
}

} // namespace

bool PatchShape::changes(const Frame &Function) const {
  return std::ranges::any_of(Functions, [&](const Frame &Changed) {
    return Changed.Function == Function.Function &&
           (Changed.File == Function.File || Function.File.empty());
  });
}

bool PatchShape::changesAny(const std::vector<Frame> &Others) const {
  return std::ranges::any_of(Others,
                             [&](const Frame &At) { return changes(At); });
}

PatchShape shapeOf(const std::vector<FileDiff> &Files) {
  PatchShape Shape;
  if (Files.empty())
    return Shape;
  for (const FileDiff &File : Files) {
    if (!std::ranges::count(Shape.Files, File.path()))
      Shape.Files.push_back(File.path());
    for (const Hunk &Changes : File.Hunks)
      if (File.path().ends_with(".c") || File.path().ends_with(".h"))
        addChangedFunctions(File.path(), Changes, Shape);
  }
  DiffLines Lines = linesOf(Files);
  Shape.Added = Lines.Added.size();
  Shape.Removed = Lines.Removed.size();
  Shape.Patterns = patternsOf(Lines);
  return Shape;
}

PatchShape shapeOf(std::string_view Diff) {
  return shapeOf(parseDiff(Diff, "a diff", Damage::Skip));
}

DiffLines changedLinesOf(std::string_view Diff) {
  return linesOf(parseDiff(Diff, "a diff", Damage::Skip));
}

std::string codeOf(std::string_view Line) {
  std::string Code = codeOnLine(Line);
  std::erase_if(Code,
                [](char Letter) { return Letter == ' ' || Letter == '\t'; });
  return Code;
}

} // namespace kreach
