#include "Makefiles.h"
#include <algorithm>
#include <llvm/ADT/StringExtras.h>
#include <set>

namespace kreach {
namespace {

/// Every option that \p Text names must be on.
Condition optionsNamedIn(llvm::StringRef Text) {
  Condition All;
  while (!(Text = Text.split("CONFIG_").second).empty())
    All = std::move(All) && Condition::option(Text.take_while([](char C) {
                                                    return llvm::isAlnum(C) ||
                                                           C == '_';
                                                  })
                                                  .str());
  return All;
}

Condition makeTest(llvm::StringRef Keyword, llvm::StringRef Test) {
  Condition Named = optionsNamedIn(Test), Unknown{Condition::Kind::Unknown};
  if (Named.isAlways())
    return Unknown;
  if (Keyword.ends_with("def"))
    return Keyword == "ifdef" ? Named : !Named;
  auto [Left, Right] = Test.trim("() ").rsplit(',');
  llvm::StringRef Value = (Left.contains("CONFIG_") ? Right : Left).trim("() ");
  Condition Equal = Unknown;
  if (Value.empty())
    // Empty only if all of them are off.
    for (Equal = {}; const Condition &Option : Named.conjuncts())
      Equal = std::move(Equal) && !Option;
  else if (Value == "y" && Named.Operands.empty())
    Equal = Test.contains("subst") || Test.contains("m=y")
                ? Named
                : Condition{Condition::Kind::Defined, Named.Name};
  else if (Value == "m" && Named.Operands.empty())
    Equal = {Condition::Kind::Compare, Named.Name, "=", "m"};
  else if (Value == "yy")
    Equal = Named;
  return Keyword == "ifeq" ? Equal : !Equal;
}

class MakefileParser {
public:
  MakefileParser(const SourceTree &Tree, const fs::path &Directory)
      : Tree(Tree), Directory(Directory) {
    Simple = {{"SRCARCH", Tree.Arch}, {"ARCH", Tree.Arch}, {"srctree", "/"},
              {"src", "."},           {"obj", "."},        {"BITS", "@BITS@"}};
  }

  bool parseFile(const fs::path &File) {
    constexpr size_t MaxIncludes = 256;
    std::optional<std::string> Text = Tree.read(File.native());
    if (!Text || ++Included > MaxIncludes)
      return false;
    for (const std::string &Line : logicalLines(*Text))
      parseLine(llvm::StringRef(Line).trim());
    return true;
  }

  Makefiles::Listings Found;

private:
  void parseLine(llvm::StringRef Line) {
    llvm::StringRef Keyword = Line.take_while(llvm::isAlpha),
                    Rest = Line.drop_front(Keyword.size()).trim();
    if (Keyword == "ifdef" || Keyword == "ifndef" || Keyword == "ifeq" ||
        Keyword == "ifneq") {
      Open.emplace_back();
      enterBranch(Line);
    } else if (Keyword == "else" && !Open.empty()) {
      enterBranch(Rest);
    } else if (Keyword == "endif" && !Open.empty()) {
      Open.pop_back();
    } else if (Keyword == "include" && !Line.contains('=')) {
      if (fs::path File = fromRoot(expand(Rest)); *File.begin() != "scripts")
        parseFile(File);
    } else if (Line.contains('=')) {
      parseAssignment(Line);
    }
  }

  void enterBranch(llvm::StringRef Test) {
    llvm::StringRef Keyword = Test.take_while(llvm::isAlpha);
    Condition Own = Test.empty()
                        ? Condition()
                        : makeTest(Keyword, Test.drop_front(Keyword.size()));
    Open.back().enterBranch(Own);
  }

  void parseAssignment(llvm::StringRef Line) {
    // The "=" of obj-$(CONFIG_X:m=y) is not the assignment's.
    size_t At = 0;
    for (int Depth = 0; At < Line.size() && (Depth || Line[At] != '='); ++At)
      Depth += (Line[At] == '(') - (Line[At] == ')');
    llvm::StringRef Name = Line.take_front(At).rtrim(" \t+:?"),
                    Value = Line.substr(At + 1).trim();
    if (!Value.empty() && Value.find_first_of(" \t") == Value.npos &&
        !Value.ends_with(".o") && !Value.ends_with("/") && !Name.contains('-'))
      Simple.try_emplace(Name.str(), expand(Value));

    Condition When = optionsNamedIn(Name);
    for (const OpenConditional &Enclosing : llvm::reverse(Open))
      for (const Condition &Part : Enclosing.Branch.conjuncts())
        if (Part.mentionsOptions())
          When = std::move(When) && Part;
    std::string Variable = expand(Name);
    if (size_t Switch = Variable.find("-$"); Switch != Variable.npos)
      Variable.replace(Switch, Variable.npos, "-y");

    // mmu-$(CONFIG_MMU) := ... replaces what mmu-y held.
    if (Name.contains("CONFIG_") && !Line.take_front(At).ends_with("+") &&
        Variable != "obj-y")
      for (auto &[Word, Earlier] : Found)
        if (Earlier.Variable == Variable && Earlier.When.isAlways())
          Earlier.When = !When;

    llvm::SmallVector<llvm::StringRef> Words;
    std::string Expanded = expand(Value);
    llvm::SplitString(Expanded, Words, " \t,)");
    for (llvm::StringRef Word : Words)
      addWord(Word, {Variable, When});
  }

  void addWord(llvm::StringRef Word, const Makefiles::Listing &Listed) {
    if (auto [Before, After] = Word.split("@BITS@"); !After.empty()) {
      Condition Wide = Condition::option("64BIT");
      for (const auto &[Bits, When] : {std::pair{"64", Wide}, {"32", !Wide}})
        Found.insert({fromRoot((Before + Bits + After).str()),
                      {Listed.Variable, Listed.When && When}});
    } else if (Word.consume_front("$(")) {
      Found.insert({'$' + Word.str(), Listed});
    } else if (Word.ends_with(".o") || Word.ends_with("/")) {
      Found.insert({fromRoot(Word), Listed});
    }
  }

  std::string expand(llvm::StringRef Text) const {
    constexpr size_t MaxExpansion = 64 * KiB;
    std::string Result;
    while (!Text.empty() && Result.size() < MaxExpansion) {
      auto [Name, After] = Text.substr(2).split(')');
      auto Known =
          Text.starts_with("$(") ? Simple.find(Name.str()) : Simple.end();
      size_t Plain = std::min(Text.find('$', 1), Text.size());
      Result +=
          Known != Simple.end() ? Known->second : Text.take_front(Plain).str();
      Text = Known != Simple.end() ? After : Text.drop_front(Plain);
    }
    return Result;
  }

  std::string fromRoot(llvm::StringRef Word) const {
    if (Word.consume_front("//."))
      return (Directory / Word.ltrim('/').str()).lexically_normal();
    fs::path Base = Word.starts_with("/") ? fs::path() : Directory;
    return (Base / Word.ltrim('/').str()).lexically_normal();
  }

  const SourceTree &Tree;
  fs::path Directory;
  std::map<std::string, std::string> Simple;
  std::vector<OpenConditional> Open;
  size_t Included = 0;
};

} // namespace

const Makefiles::Listings &Makefiles::listingsIn(const fs::path &Directory) {
  auto [Entry, New] = Parsed.try_emplace(Directory);
  if (!New)
    return Entry->second;
  MakefileParser Parser(Tree, Directory);
  bool HasKbuild = Parser.parseFile(Directory / "Kbuild");
  // An architecture's Makefile is a part of the top one.
  if (Directory.empty())
    Parser.parseFile(fs::path("arch") / Tree.Arch / "Makefile");
  if (!HasKbuild && Directory.parent_path() != "arch")
    Parser.parseFile(Directory / "Makefile");
  return Entry->second = std::move(Parser.Found);
}

/// Follows the word through composite objects and variables to obj-y.
std::optional<Condition> Makefiles::ofWordIn(const fs::path &Directory,
                                             const std::string &Word,
                                             std::vector<std::string> &Trail) {
  constexpr size_t MaxTrail = 8;
  constexpr llvm::StringRef Roots[] = {"obj",     "lib",  "libs", "core",
                                       "drivers", "head", "net"};
  if (Trail.size() > MaxTrail || std::ranges::count(Trail, Word))
    return std::nullopt;
  Trail.push_back(Word);
  std::optional<Condition> Any;
  auto [First, Last] = listingsIn(Directory).equal_range(Word);
  for (const auto &[Unused, Listed] : llvm::make_range(First, Last)) {
    auto [Stem, Suffix] = llvm::StringRef(Listed.Variable).rsplit('-');
    bool IsList = Suffix == "y" || Suffix == "m" || Suffix == "objs";
    std::optional<Condition> Holder;
    if (IsList && Stem != "obj")
      Holder =
          ofWordIn(Directory,
                   (Directory / (Stem.str() + ".o")).lexically_normal(), Trail);
    if (!Holder && IsList && std::ranges::count(Roots, Stem))
      Holder.emplace();
    if (auto User = ofWordIn(Directory, '$' + Listed.Variable, Trail))
      Holder = Holder.value_or(Condition::never()) || *User;
    if (Holder)
      Any = Any.value_or(Condition::never()) || (Listed.When && *Holder);
  }
  Trail.pop_back();
  return Any;
}

/// Any makefile from \p Directory upwards may name the word.
std::optional<Condition> Makefiles::ofWord(const fs::path &Directory,
                                           const std::string &Word) {
  std::vector<std::string> Trail;
  std::optional<Condition> Any;
  for (fs::path Holder = Directory;; Holder = Holder.parent_path()) {
    if (std::optional<Condition> Own = ofWordIn(Holder, Word, Trail))
      Any = Any.value_or(Condition::never()) || (*Own && ofDirectory(Holder));
    if (!Holder.has_relative_path())
      return Any;
  }
}

Condition Makefiles::ofDirectory(const fs::path &Directory) {
  if (!Directory.has_relative_path() || Directory.parent_path() == "arch")
    return {};
  fs::path Parent = Directory.parent_path();
  std::optional<Condition> Listed = ofWord(Parent, Directory.native() + '/');
  if (!Listed)
    Listed = throughSiblings(Directory);
  return Listed ? *Listed : ofDirectory(Parent);
}

/// For a directory that a neighbour's makefile reaches into, by "../NAME".
std::optional<Condition> Makefiles::throughSiblings(const fs::path &Directory) {
  if (*Directory.begin() == "include")
    return std::nullopt;
  fs::path Parent = Directory.parent_path();
  std::set<fs::path> Siblings;
  for (const fs::path &Entry : entriesOf(Tree.Root / Parent))
    if (isDirectory(Entry))
      Siblings.insert(Parent / Entry.filename());
  std::optional<Condition> Any;
  for (const fs::path &Sibling : Siblings) {
    std::string Text = Tree.read((Sibling / "Makefile").native()).value_or("");
    if (Text.find("../") == Text.npos ||
        Text.find('/' + Directory.filename().string()) == Text.npos)
      continue;
    if (auto Listed = ofWord(Parent, Sibling.native() + '/'))
      Any = Any.value_or(Condition::never()) || *Listed;
  }
  return Any;
}

std::vector<std::string> Makefiles::sourcesLinkedWith(const fs::path &File) {
  std::string Object = fs::path(File).replace_extension(".o");
  auto StemOf = [](const Listing &Listed) {
    return llvm::StringRef(Listed.Variable).rsplit('-').first;
  };
  std::set<std::string> Sources = {File};
  for (fs::path Holder = File.parent_path(); Holder.has_relative_path();
       Holder = Holder.parent_path()) {
    const Listings &All = listingsIn(Holder);
    for (const auto &[Own, Listed] : llvm::make_range(All.equal_range(Object)))
      for (const auto &[Word, Other] : All)
        if (StemOf(Listed) != "obj" && StemOf(Listed) != "lib" &&
            StemOf(Other) == StemOf(Listed) && Word.ends_with(".o"))
          Sources.insert(fs::path(Word).replace_extension(".c"));
  }
  return {Sources.begin(), Sources.end()};
}

std::optional<Condition> Makefiles::ofSource(const fs::path &File) {
  fs::path Object = fs::path(File).replace_extension(".o"),
           Directory = File.parent_path();
  // Each architecture builds the common part of KVM for itself.
  if (Directory == "virt/kvm")
    Directory = fs::path("arch") / Tree.Arch / "kvm";
  if (std::optional<Condition> Listed = ofWord(Directory, Object))
    return Listed;
  // $(addprefix DIR/,...) leaves bare names in the makefile of an ancestor.
  for (fs::path Holder = Directory.parent_path();
       Holder.has_parent_path() && Holder.has_relative_path();
       Holder = Holder.parent_path()) {
    std::vector<std::string> Trail;
    if (!Tree.read((Holder / File.filename()).native()))
      if (auto Own = ofWordIn(Holder, Holder / Object.filename(), Trail))
        return *Own && ofDirectory(Holder);
  }
  return std::nullopt;
}

} // namespace kreach
