#include "Kconfig.h"
#include "kreach/Support/Text.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <set>

namespace kreach {
namespace {

constexpr std::string_view KconfigFormat = "kconfig/3";

/// Expressions stay text until someone asks for them.
std::string joinExpressions(llvm::StringRef Left, const char *Operator,
                            llvm::StringRef Right) {
  if (Left.empty() || Right.empty())
    return (Left + Right).str();
  return ('(' + Left.str() + ')').append(Operator) + '(' + Right.str() + ')';
}

std::pair<llvm::StringRef, llvm::StringRef> firstWord(llvm::StringRef Text) {
  auto [Word, Rest] = llvm::getToken(Text);
  return {Word, Rest.trim()};
}

unsigned indentOf(llvm::StringRef Line) {
  unsigned Column = 0;
  for (char C : Line.take_while(llvm::isSpace))
    Column = C == '\t' ? (Column & ~7U) + 8 : Column + 1;
  return Column;
}

class KconfigParser {
public:
  explicit KconfigParser(const SourceTree &Tree) : Tree(Tree) {
    parseFile("Kconfig");
    finishEntry();
  }

  std::string records() const {
    std::string Text;
    for (const auto &[Name, Option] : Options)
      if (Option.Declared)
        Text +=
            fmt::format("{}\t{:d}\t{}\t{}\t{}\t{}\t{}\n", Name,
                        Option.HasPrompt, llvm::join(Option.DependsOn, "||"),
                        llvm::join(Option.TurnedOnBy, "||"), Option.ShownIf,
                        llvm::join(Option.OnByDefault, "||"),
                        llvm::join(Option.SelectedBy, "\t"));
    return Text;
  }

  std::set<std::string> Files;

private:
  struct OptionText {
    /// Alternatives, each in parentheses.
    std::vector<std::string> DependsOn, TurnedOnBy, OnByDefault;
    /// Each is a name, a space and a condition.
    std::vector<std::string> SelectedBy;
    std::string ShownIf;
    bool HasPrompt = false, Declared = false;
  };

  void parseFile(const std::string &File) {
    constexpr size_t MaxFiles = 20000, MaxDepth = 64;
    if (Depth >= MaxDepth || Files.size() >= MaxFiles ||
        !Files.insert(File).second)
      return;
    ++Depth;
    bool InHelp = false;
    unsigned HelpIndent = 0;
    for (std::string &Line : logicalLines(Tree.read(File).value_or(""))) {
      unsigned Indent = indentOf(Line);
      std::ranges::replace(Line, '\t', ' ');
      auto [Keyword, Rest] = firstWord(Line);
      if (Keyword.empty())
        continue;
      // Help ends at the first line that is indented less than its first.
      if (InHelp && !HelpIndent)
        HelpIndent = Indent;
      if (InHelp && Indent && Indent >= HelpIndent)
        continue;
      InHelp = Keyword == "help" || Keyword == "---help---";
      HelpIndent = 0;
      parseStatement(Keyword, Rest);
    }
    --Depth;
  }

  void parseStatement(llvm::StringRef Keyword, llvm::StringRef Rest) {
    if (Keyword == "config" || Keyword == "menuconfig") {
      finishEntry();
      Entry = Rest.str();
    } else if (Keyword == "if" || Keyword == "menu" || Keyword == "choice") {
      finishEntry();
      Blocks.push_back(Keyword == "if" ? Rest.str() : "");
      InBlockHead = true;
    } else if (Keyword == "endif" || Keyword == "endmenu" ||
               Keyword == "endchoice") {
      finishEntry();
      if (!Blocks.empty())
        Blocks.pop_back();
    } else if (Keyword == "comment") {
      finishEntry();
    } else if (Keyword == "source") {
      finishEntry();
      auto [Before, After] = Rest.trim('"').split("$(SRCARCH)");
      parseFile(Before.str() + (After.empty() ? "" : Tree.Arch + After.str()));
    } else {
      parseProperty(Keyword, Rest);
    }
  }

  void parseProperty(llvm::StringRef Keyword, llvm::StringRef Rest) {
    if (Keyword == "depends") {
      std::string &To = InBlockHead ? Blocks.back() : EntryDependsOn;
      // "depends on X if Y" asks for X only while Y is on.
      auto [Needed, While] = firstWord(Rest).second.split(" if ");
      To = joinExpressions(
          To, "&&",
          joinExpressions(Needed, "||",
                          While.empty() ? "" : "!(" + While.str() + ')'));
    }
    if (Entry.empty())
      return;
    auto [Value, When] = Rest.split(" if ");
    if (Keyword == "select") {
      OptionText &Selected = Options[Value.trim().str()];
      Selected.TurnedOnBy.push_back('(' + joinExpressions(Entry, "&&", When) +
                                    ')');
      Selected.SelectedBy.push_back(Entry + ' ' + Selected.TurnedOnBy.back());
    } else if (Keyword == "default" || Keyword.starts_with("def_")) {
      OptionText &Own = Options[Entry];
      Own.TurnedOnBy.push_back('(' + joinExpressions(Value, "&&", When) + ')');
      Own.OnByDefault.push_back(Own.TurnedOnBy.back());
    } else if (Rest.starts_with("\"") || Rest.starts_with("'")) {
      Options[Entry].HasPrompt = true;
      Options[Entry].ShownIf =
          Rest.rsplit(Rest[0]).second.split(" if ").second.str();
    }
  }

  void finishEntry() {
    if (!Entry.empty()) {
      std::string All =
          '(' + (EntryDependsOn.empty() ? "y" : EntryDependsOn) + ')';
      for (const std::string &Block : llvm::reverse(Blocks))
        if (!Block.empty())
          All += "&&(" + Block + ')';
      Options[Entry].DependsOn.push_back('(' + All + ')');
      Options[Entry].Declared = true;
    }
    Entry.clear();
    EntryDependsOn.clear();
    InBlockHead = false;
  }

  const SourceTree &Tree;
  std::map<std::string, OptionText> Options;
  std::vector<std::string> Blocks;
  std::string Entry, EntryDependsOn;
  bool InBlockHead = false;
  size_t Depth = 0;
};

std::string stampOfKconfigs(const SourceTree &Tree, std::string_view Files) {
  uint64_t Stamp = hashBytes(Tree.Root.native() + ' ' + Tree.Arch);
  for (std::string_view File : splitLines(Files))
    Stamp = mixHash(Stamp, Tree.stamp(File));
  return std::to_string(Stamp);
}

} // namespace

bool Kconfig::load(const SourceTree &Tree, const fs::path &CacheFile) {
  try {
    TableFile Cache(CacheFile, KconfigFormat);
    if (Cache.bytes("stamp") != stampOfKconfigs(Tree, Cache.bytes("files")))
      return false;
    Records = Cache.bytes("records");
    Lines = splitLines(Records);
    return true;
  } catch (const DamagedFile &) {
    return false;
  }
}

Kconfig::Kconfig(const SourceTree &Tree, const fs::path &CacheFile) {
  bool Overlaid = std::ranges::any_of(Tree.Overlay, [](const auto &File) {
    return File.first.find("Kconfig") != std::string::npos;
  });
  if (!Overlaid && load(Tree, CacheFile))
    return;
  KconfigParser Parser(Tree);
  Records = Parser.records();
  Lines = splitLines(Records);
  if (Overlaid || Records.empty())
    return;
  std::string Files = llvm::join(Parser.Files, "\n");
  try {
    TableWriter Cache(CacheFile, KconfigFormat);
    Cache.addBytes("stamp", stampOfKconfigs(Tree, Files));
    Cache.addBytes("files", Files);
    Cache.addBytes("records", Records);
    Cache.commit();
  } catch (const Failure &) {
    return; // A read-only index answers all the same.
  }
}

std::optional<KconfigOption> Kconfig::find(std::string_view Name,
                                           bool WithCauses) const {
  auto Line =
      std::ranges::lower_bound(Lines, Name, {}, [](std::string_view Text) {
        return Text.substr(0, Text.find('\t'));
      });
  llvm::SmallVector<llvm::StringRef, 4> Fields;
  if (Line != Lines.end())
    llvm::StringRef(*Line).split(Fields, '\t');
  constexpr size_t FixedFields = 6;
  if (Fields.size() < FixedFields || Fields[0] != llvm::StringRef(Name))
    return std::nullopt;
  auto Read = [&](size_t Field, const Condition &IfEmpty) {
    return Fields[Field].empty() ? IfEmpty
                                 : Condition::fromKconfig(Fields[Field]);
  };
  KconfigOption Found{Read(2, {}), Read(3, Condition::never()),
                      Fields[1] == "1"};
  if (!WithCauses)
    return Found;
  Found.ShownIf = Read(4, {});
  Found.OnByDefault = Read(5, Condition::never());
  for (llvm::StringRef Selection : llvm::drop_begin(Fields, FixedFields))
    if (auto [By, When] = Selection.split(' '); !By.empty())
      Found.SelectedBy.emplace_back(By, Condition::fromKconfig(When));
  return Found;
}

} // namespace kreach
