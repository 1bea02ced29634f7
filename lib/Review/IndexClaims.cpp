#include "IndexClaims.h"
#include "kreach/CText/SourceNames.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/OneLine.h"
#include "kreach/Support/Text.h"
#include <re2/re2.h>
#include <utility>

namespace kreach {
namespace {

using enum Claim::Result;

/// "f" from "f()" or "FILE::f".
std::string bareName(std::string_view Text) {
  static const Regex Macro(R"(^(\w+)\((\w+))");
  if (auto Parts = Macro.find(Text))
    if (std::string Name = sourceNames().definedBy((*Parts)[1], (*Parts)[2]);
        !Name.empty())
      return sourceNames().plainName(Name);
  Text = Text.substr(0, Text.find('('));
  std::vector<std::string> Words =
      identifiersIn(Text.substr(Text.rfind(':') + 1));
  return Words.empty() ? "" : Words.back();
}

bool isSpellingOf(std::string_view Defined, const std::string &Name) {
  return std::ranges::count(sourceNames().spellingsOf(Name), Defined);
}

bool isAmong(const NamedFunction &Named, FunctionId Id) {
  return std::ranges::count(Named.Ids, Id);
}

/// What nobody lists in a call path.
bool isWrapper(const Graph &Calls, FunctionId Id) {
  return Calls[Id].has(Definition::Shared) ||
         sourceNames().isSyscallWrapper(Calls.name(Id));
}

} // namespace

std::vector<std::string> identifiersIn(std::string_view Text) {
  static const RE2 Identifier(R"(([A-Za-z_]\w*))");
  std::vector<std::string> Found;
  re2::StringPiece Rest(Text.data(), Text.size());
  for (std::string Word; RE2::FindAndConsume(&Rest, Identifier, &Word);)
    Found.push_back(Word);
  return Found;
}

unsigned lineNaming(const Index &Kernel, FunctionId Id, const std::string &Word,
                    const char *After) {
  const Graph &Calls = Kernel.graph();
  const std::vector<std::string> &Lines = Kernel.sourceLines(Calls.file(Id));
  for (unsigned Line = Calls[Id].Line + 1;
       Line <= std::min<size_t>(Calls[Id].EndLine, Lines.size()); ++Line)
    if (Lines[Line - 1].find(Word + After) != std::string::npos &&
        std::ranges::count(identifiersIn(Lines[Line - 1]), Word))
      return Line;
  return 0;
}

NamedFunction IndexClaims::lookUp(std::string_view Given,
                                  std::string_view GivenFile) const {
  std::string Name = bareName(Given), File = Tree.relative(GivenFile);
  NamedFunction Named{Name};
  auto Ruled = [&](Claim::Result Found, std::string Detail) {
    Named.Exists = {"function", File.empty() ? Name : Name + " in " + File,
                    Found, std::move(Detail)};
    return Named;
  };
  static const RE2 Sentence(R"(^[^(]*\w+(\s+\w+){4})");
  if (RE2::PartialMatch(std::string(Given), Sentence)) {
    Name = oneLine(Given);
    return Ruled(Unchecked, "it is not a function's name");
  }
  for (const std::string &Spelling : sourceNames().spellingsOf(Name))
    for (FunctionId Id : Calls.functionsNamed(Spelling))
      Named.Ids.push_back(Id);
  auto Elsewhere = [&](FunctionId Id) { return Calls.file(Id) != File; };
  if (!Named.Ids.empty() && !std::ranges::all_of(Named.Ids, Elsewhere))
    std::erase_if(Named.Ids, Elsewhere);
  if (!Named.Ids.empty() && (File.empty() || !Elsewhere(Named.Ids[0])))
    return Ruled(Confirmed, "");

  if (Named.Ids.empty() &&
      std::ranges::any_of(Calls.Macros, [&](const MacroUse &Use) {
        return Calls.text(Use.Name) == Name;
      }))
    return Ruled(Unchecked, "it is a macro");
  // Each miss lists the whole tree, and by now the answer is refuted anyway.
  constexpr unsigned MaxInvented = 3;
  if (Invented >= MaxInvented)
    return Ruled(Unchecked, "too many names before it do not exist");
  for (const LexicalDefinition &Each :
       Kernel.conditions().definitionsNamed(Name))
    if (Named.Ids.empty() || Each.File == File) {
      Named.Ids.clear();
      return Ruled(Unchecked, "this build leaves it out");
    }
  if (!Named.Ids.empty())
    return Ruled(Contradicted,
                 fmt::format("it is defined in {}", Calls.file(Named.Ids[0])));
  if (GivenFile.ends_with(".S") || sourceNames().AssemblyName.matches(Name) ||
      std::ranges::any_of(Calls.Sites, [&](const CallSite &Site) {
        return Site.Kind == CallKind::Direct &&
               Calls.text(Site.Through) == Name;
      }))
    return Ruled(Unchecked, "it has no definition in the indexed C files");
  if (std::ranges::any_of(Kernel.reach().entries(), [&](const Entry &Way) {
        return Calls.text(Way.Name) == Name;
      }))
    return Ruled(Unchecked, "it is an entry point, not a function");
  ++Invented;
  return Ruled(Contradicted, "the tree has no such function");
}

Claim IndexClaims::checkHolder(const Citation &Cited,
                               const SourceLines *Earlier) const {
  std::string Name = bareName(Cited.Function), File = Tree.relative(Cited.File);
  auto Ruled = [&](Claim::Result Found, std::string Detail = "") {
    return Claim{"function",
                 fmt::format("{}:{} is in {}", File, Cited.Line, Name), Found,
                 std::move(Detail)};
  };
  // The text's own reading covers what is not built.
  std::vector<LexicalDefinition> Defined =
      Earlier ? findDefinitions(join(*Earlier, "\n"), File)
              : Kernel.conditions().definitionsIn(File);
  Range Indexed = Earlier ? Range() : Calls.functionsIn(File);
  for (FunctionId Id = Indexed.First; Id < Indexed.end(); ++Id)
    Defined.push_back({std::string(Calls.name(Id)), File, Calls[Id].BeginLine,
                       Calls[Id].EndLine});

  const LexicalDefinition *Holder = nullptr, *Meant = nullptr;
  for (const LexicalDefinition &Each : Defined) {
    bool Holds = Each.Line <= Cited.Line && Cited.Line <= Each.EndLine,
         IsMeant = isSpellingOf(Each.Name, Name);
    if (Holds && IsMeant)
      return Ruled(Confirmed);
    Holder = Holds ? &Each : Holder;
    Meant = IsMeant ? &Each : Meant;
  }
  if (Holder)
    return Ruled(Contradicted, "it is in " + Holder->Name);
  // A function's comment stands above it.
  constexpr int64_t CommentLines = 40;
  if (Meant &&
      (Cited.Line > Meant->EndLine || Cited.Line < Meant->Line - CommentLines))
    return Ruled(Contradicted, fmt::format("{} is at lines {}-{}", Name,
                                           Meant->Line, Meant->EndLine));
  return Ruled(Unchecked, "the line is in no function");
}

/// The functions between the two on a short route, "a, b"; empty without one.
std::string IndexClaims::describeRoute(const NamedFunction &Caller,
                                       const NamedFunction &Callee,
                                       bool Wrappers) const {
  constexpr unsigned MaxSkipped = 3;
  std::map<FunctionId, std::string> Frontier;
  std::set<FunctionId> Seen(Caller.Ids.begin(), Caller.Ids.end());
  for (FunctionId Id : Caller.Ids)
    Frontier[Id];
  for (unsigned Step = 0; Step <= MaxSkipped; ++Step)
    for (const auto &[From, Route] : std::exchange(Frontier, {}))
      for (const CallSite &Site : Calls.sitesIn(From))
        for (FunctionId To :
             Site.Guessed ? std::vector<FunctionId>() : Calls.calleesOf(Site)) {
          if (isAmong(Callee, To) && !Route.empty())
            return Route;
          if (Site.Kind == CallKind::Direct &&
              (!Wrappers || isWrapper(Calls, To)) && Seen.insert(To).second)
            Frontier[To] = fmt::format(
                "{}{}{}", Route, Route.empty() ? "" : ", ", Calls.name(To));
        }
  return {};
}

std::string IndexClaims::whyCallIsUnknown(const NamedFunction &Caller,
                                          const NamedFunction &Callee) const {
  bool Stored = std::ranges::any_of(
      Callee.Ids, [&](FunctionId Id) { return !Calls.installsOf(Id).empty(); });
  for (FunctionId Id : Caller.Ids) {
    for (const CallSite &Site : Calls.sitesIn(Id))
      if (Stored && Site.Kind != CallKind::Direct &&
          (Site.Guessed || !Site.Targets.Count))
        return fmt::format("the targets of the call at line {} are not known",
                           Site.Line);
    if (unsigned Line = lineNaming(Kernel, Id, Callee.Name, "("))
      return fmt::format("line {} names it, and this build makes no call there",
                         Line);
  }
  return {};
}

Claim IndexClaims::checkCall(const NamedFunction &Caller,
                             const NamedFunction &Callee) const {
  auto Ruled = [&](Claim::Result Found, std::string Detail) {
    return Claim{"call", Caller.Name + " -> " + Callee.Name, Found,
                 std::move(Detail)};
  };
  if (Caller.Ids.empty() || Callee.Ids.empty())
    return Ruled(Unchecked, (Caller.Ids.empty() ? Caller : Callee).Name +
                                " is not in the index");
  for (FunctionId Id : Callee.Ids)
    for (SiteId Each : Calls.callersOf(Id))
      if (const CallSite &Site = Calls.Sites[Each];
          !Site.Guessed && isAmong(Caller, Site.Caller))
        return Ruled(Confirmed,
                     fmt::format("{}, {}:{}", nameOf(Site.Kind),
                                 Calls.file(Site.Caller), Site.Line));
  for (FunctionId Id : Callee.Ids)
    for (const Install &Stored : Calls.installsOf(Id))
      if (isAmong(Caller, Stored.Installer))
        return Ruled(Confirmed,
                     fmt::format("handed on as a callback, {}:{}",
                                 Calls.text(Stored.File), Stored.Line));
  // Two names for one syscall, such as __x64_sys_read and __do_sys_read.
  if (Caller.Name != Callee.Name && isAmong(Caller, Callee.Ids.back()))
    return Ruled(Confirmed, "the same syscall");
  if (std::string Route = describeRoute(Caller, Callee, true); !Route.empty())
    return Ruled(Confirmed, "through " + Route);
  if (std::string Why = whyCallIsUnknown(Caller, Callee); !Why.empty())
    return Ruled(Unchecked, Why);
  std::string Route = describeRoute(Caller, Callee, false);
  return Ruled(Contradicted,
               Route.empty()
                   ? "there is no such call"
                   : "there is no such call; it gets there through " + Route);
}

} // namespace kreach
