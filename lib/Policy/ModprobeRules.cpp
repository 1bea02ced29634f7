#include "kreach/Policy/ModprobeRules.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {

std::string asModprobeReads(std::string_view Name) {
  std::string Text(Name);
  bool InBrackets = false;
  for (char &C : Text) {
    InBrackets = C == '[' || (InBrackets && C != ']');
    C = C == '-' && !InBrackets ? '_' : C;
  }
  return Text;
}

/// Whether shell text only fails, succeeds or logs. It is never run.
static bool loadsNothing(llvm::StringRef Command) {
  if (Command.contains("modprobe") || Command.contains("insmod") ||
      Command.contains('`') || Command.contains("$("))
    return false;
  llvm::SmallVector<llvm::StringRef> Parts;
  llvm::SplitString(Command.split(" #").first, Parts, ";&|");
  return llvm::all_of(Parts, [](llvm::StringRef Part) {
    llvm::SmallVector<llvm::StringRef> Words;
    llvm::SplitString(Part, Words, " \t'\"");
    auto *Program = llvm::find_if(Words, [](llvm::StringRef Word) {
      return !matchesAny({"sh", "*/sh", "bash", "*/bash", "-c"}, Word);
    });
    // The second half of "2>&1" is left as a part of its own.
    return Program == Words.end() ||
           llvm::is_contained(
               {"false", "true", "logger", "echo", "exit", ":", "1", "2"},
               Program->substr(Program->rfind('/') + 1));
  });
}

void ModprobeRules::blacklist(std::string_view Module, PolicyLine From) {
  Blacklisted.push_back({asModprobeReads(Module), "", std::move(From)});
}

void ModprobeRules::refuse(std::string_view Module, PolicyLine From) {
  Refused.push_back({asModprobeReads(Module), "", std::move(From)});
}

void ModprobeRules::readLine(std::string_view Line, const PolicyLine &From) {
  llvm::SmallVector<llvm::StringRef> Words;
  llvm::SplitString(Line, Words);
  if (Words.empty() || Words[0].starts_with("#"))
    return;
  llvm::StringRef Verb = Words[0];
  if (!llvm::is_contained({"alias", "blacklist", "install", "options", "remove",
                           "softdep", "weakdep"},
                          Verb))
    From.reject(fmt::format(
        "modprobe ignores a line that starts with \"{:.40}\"; its commands are "
        "alias, blacklist, install, options, remove, softdep and weakdep",
        Verb.str()));
  if (Words.size() < (Verb == "blacklist" ? 2 : 3))
    From.reject(fmt::format("{} needs a name{}", Verb.str(),
                            Verb == "blacklist" ? "" : " and then a value"));
  std::string Name = asModprobeReads(Words[1]);
  if (Verb == "blacklist") {
    blacklist(Name, From);
  } else if (Verb == "alias") {
    Aliases.push_back({Name, asModprobeReads(Words[2]), From});
  } else if (Verb == "softdep") {
    SoftDependencies.push_back({Name, "", From});
  } else if (Verb == "install") {
    llvm::StringRef Command = Line.substr(Words[2].data() - Line.data());
    Installs.push_back({Name, "", From, loadsNothing(Command)});
    if (!Installs.back().Blocks && !Command.contains("modprobe"))
      Unclear.push_back(From);
  }
  if (Verb == "alias" || Verb == "softdep" ||
      (Verb == "install" && !Installs.back().Blocks))
    for (llvm::StringRef Word : llvm::drop_begin(Words, 2))
      if (std::string Other = asModprobeReads(Word.trim(";&|'\""));
          Other != Name)
        Invited.push_back({Other, "", From});
}

void ModprobeRules::read(std::string_view Text, const std::string &File) {
  std::string Joined;
  PolicyLine From{File};
  for (unsigned Number = 1; llvm::StringRef Line : splitLines(Text)) {
    // `modprobe --showconfig` goes on to list the modules' own aliases.
    if (Line.starts_with("# End of configuration files"))
      break;
    From.Line = Joined.empty() ? Number : From.Line;
    ++Number;
    bool GoesOn = Line.consume_back("\\");
    Joined += Line;
    if (!GoesOn)
      readLine(std::exchange(Joined, {}), From);
  }
  readLine(Joined, From);
}

const ModprobeRules::Rule *
ModprobeRules::firstFor(const std::vector<Rule> &Rules, std::string_view Name) {
  auto Found = llvm::find_if(
      Rules, [&](const Rule &One) { return matchesGlob(One.Name, Name); });
  return Found == Rules.end() ? nullptr : &*Found;
}

template <typename Rule>
static const PolicyLine *lineNaming(const std::vector<Rule> &Rules,
                                    std::string_view Name) {
  auto Found = std::ranges::find(Rules, Name, &Rule::Name);
  return Found == Rules.end() ? nullptr : &Found->From;
}

const PolicyLine *ModprobeRules::blocks(std::string_view Module,
                                        bool DeclaresSoftDependency) const {
  const Rule *Install = firstFor(Installs, Module);
  return Install && Install->Blocks && !DeclaresSoftDependency &&
                 !firstFor(SoftDependencies, Module)
             ? &Install->From
             : lineNaming(Refused, Module);
}

const PolicyLine *ModprobeRules::hidesAliasesOf(std::string_view Module) const {
  return lineNaming(Blacklisted, Module);
}

const PolicyLine *ModprobeRules::diverts(std::string_view Alias,
                                         std::string_view Module) const {
  if (const Rule *Other = firstFor(Aliases, Alias))
    return Other->Other == Module ? nullptr : &Other->From;
  const Rule *Install = Alias == Module ? nullptr : firstFor(Installs, Alias);
  return Install && Install->Blocks ? &Install->From : nullptr;
}

const PolicyLine *ModprobeRules::invites(std::string_view Module) const {
  return lineNaming(Invited, Module);
}

} // namespace kreach
