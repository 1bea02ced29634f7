#include "SiteCode.h"
#include "CodeTokens.h"
#include "kreach/History/Lifecycle.h"
#include "kreach/Patch/Patch.h"
#include <algorithm>

namespace kreach {
namespace {

bool changesItsOperand(const Token &Operator) {
  constexpr std::string_view Changing[] = {
      "=", "+=", "-=", "|=", "&=", "++", "--"};
  return std::ranges::count(Changing, Operator.Text) > 0;
}

bool isConstantName(std::string_view Word) {
  return std::isupper(uint8_t(Word[0])) &&
         std::ranges::none_of(Word, [](uint8_t C) { return std::islower(C); });
}

SiteCode siteCodeOf(std::span<const std::string> Lines) {
  SiteCode Code{.Lines = Lines.size()};
  CodeTokens Tokens(Lines);
  for (size_t At = 0; At < Tokens.size(); ++At) {
    if (Tokens[At].What != Token::Kind::Word)
      continue;
    std::string_view Word = Tokens[At].Text;
    Code.Tests += Word == "if";
    if (Tokens.isField(At)) {
      Code.Terms.insert(Tokens.nameAt(At));
      if (changesItsOperand(Tokens[At + 1]))
        Code.Written.insert(Tokens.nameAt(At));
    } else if (Tokens.isCall(At)) {
      if (Code.Terms.insert(Tokens.nameAt(At)).second)
        Code.Called.append(Word) += ' ';
    } else if (Tokens[At - 1].is("struct")) {
      Code.Terms.insert("struct " + std::string(Word));
    } else if (isConstantName(Word)) {
      Code.Terms.emplace(Word);
    }
  }
  return Code;
}

} // namespace

SiteCodeReader::SiteCodeReader(TreeFunctions &Tree, const MergedFix *Undone)
    : Tree(Tree), Undone(Undone) {
  if (!Undone)
    return;
  for (const FileDiff &File : parseDiff(Undone->Diff, "a fix", Damage::Skip))
    for (const Hunk &Changes : File.Hunks) {
      bool IsOpen = false;
      for (std::string_view Line : Changes.Lines) {
        if (Line[0] != ' ' && !IsOpen)
          Replacements.emplace_back();
        IsOpen = Line[0] != ' ';
        if (IsOpen)
          (Line[0] == '+' ? Replacements.back().Added
                          : Replacements.back().Removed)
              .emplace_back(trim(Line.substr(1)));
      }
    }
}

std::vector<std::string>
SiteCodeReader::linesBeforeFix(const CodePlace &Place) const {
  std::vector<std::string> Lines;
  for (const std::string &Line : Tree.linesOf(Place))
    Lines.emplace_back(trim(Line));
  for (const auto &[Added, Removed] : Replacements)
    if (auto Found = std::ranges::search(Lines, Added); !Found.empty())
      Lines.insert(Lines.erase(Found.begin(), Found.end()), Removed.begin(),
                   Removed.end());
  return Lines;
}

const SiteCode &SiteCodeReader::of(const CodePlace &Place) {
  auto [Known, IsNew] = Read.try_emplace(Place.key());
  if (IsNew)
    Known->second = Undone && Undone->Shape.changes({Place.Function})
                        ? siteCodeOf(linesBeforeFix(Place))
                        : siteCodeOf(Tree.linesOf(Place));
  return Known->second;
}

} // namespace kreach
