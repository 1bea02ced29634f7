// NAME, FILE:NAME and FILE:LINE to a function.
#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>
#include <set>

namespace kreach {
namespace {

/// SYSCALL_DEFINE puts the body of sys_read in __do_sys_read.
constexpr std::string_view SyscallBody = "__do_";

struct Wanted {
  std::string File, Name;
  unsigned Line = 0;

  bool matches(const FunctionRef &Candidate) const {
    return Line ? Candidate.Line <= Line && Line <= Candidate.EndLine
                : Candidate.Name == Name;
  }
};

Wanted parseSpec(std::string_view Spec, const fs::path &SourceRoot) {
  llvm::StringRef Text = trim(Spec);
  // As a stack trace or prose writes it.
  Text = Text.split("+0x").first;
  Text.consume_back("()");
  auto [File, Rest] = Text.rsplit(':');
  if (Rest.empty())
    return {"", File.str()};
  fs::path Path = fs::path(File.rtrim(':').str()).lexically_normal();
  if (Path.is_absolute())
    Path = fs::weakly_canonical(Path).lexically_relative(SourceRoot);
  Wanted Parsed{Path, Rest.str()};
  if (Rest.getAsInteger(10, Parsed.Line))
    Parsed.Line = 0;
  return Parsed;
}

std::vector<FunctionRef> findBuilt(const Graph &Calls, const Wanted &What) {
  std::vector<FunctionRef> Found;
  auto Consider = [&](FunctionId Id) {
    const Function &Row = Calls[Id];
    FunctionRef Candidate{Id, std::string(Calls.name(Id)),
                          std::string(Calls.file(Id)), Row.BeginLine,
                          Row.EndLine};
    if (What.matches(Candidate) && Calls.variantsOf(Id).First == Id) {
      Candidate.Line = Row.Line;
      Found.push_back(std::move(Candidate));
    }
  };
  Range InFile = Calls.functionsIn(What.File);
  for (FunctionId Id = InFile.First; Id < InFile.end(); ++Id)
    Consider(Id);
  if (What.File.empty())
    for (FunctionId Id : Calls.functionsNamed(What.Name))
      Consider(Id);
  // Of the functions that one macro defines, the line is in the one with a
  // body.
  if (What.Line && !Found.empty())
    return {std::ranges::max(Found, {}, &FunctionRef::EndLine)};

  auto IsOverridden = [&](const FunctionRef &One) {
    return Calls[One.Id].has(Definition::Weak);
  };
  if (!std::ranges::all_of(Found, IsOverridden))
    std::erase_if(Found, IsOverridden);
  return Found;
}

std::vector<FunctionRef> findInSource(SourceConditions &Source,
                                      const Wanted &What) {
  std::vector<FunctionRef> Found;
  for (const LexicalDefinition &One : What.File.empty()
                                          ? Source.definitionsNamed(What.Name)
                                          : Source.definitionsIn(What.File))
    if (FunctionRef Candidate{None, One.Name, One.File, One.Line, One.EndLine};
        What.matches(Candidate) &&
        (Found.empty() || Found.back().File != One.File))
      Found.push_back(std::move(Candidate));
  return Found;
}

std::vector<std::string> nearNames(const Graph &Calls, llvm::StringRef Name) {
  constexpr size_t MostSuggestions = 5;
  unsigned Limit = 1 + Name.size() / 5;
  std::set<std::pair<size_t, std::string_view>> Near;
  for (const Function &Row : Calls.Functions) {
    llvm::StringRef Other = Calls.text(Row.Name);
    if (unsigned Distance = Name.edit_distance(Other, true, Limit);
        Distance <= Limit)
      Near.emplace(Distance, Other);
    else if (Name.size() > 3 && Other.contains(Name))
      Near.emplace(Other.size() - Name.size(), Other);
  }
  std::vector<std::string> Names;
  for (const auto &[Distance, Other] : Near)
    if (Names.size() < MostSuggestions)
      Names.emplace_back(Other);
  return Names;
}

[[noreturn]] void rejectUnknown(const Index &Kernel, const Wanted &What) {
  if (!What.File.empty() && Kernel.sourceLines(What.File).empty())
    throw InputError(
        "there is no file {} in the tree; give a path relative to {}",
        What.File, Kernel.origin().Build.SourceRoot.string());
  if (What.File.empty() && !Kernel.sourceLines(What.Name).empty())
    throw InputError(
        "{0} is a file; name a function in it as {0}:NAME or {0}:LINE",
        What.Name);
  if (What.Line)
    throw InputError(
        "{}:{} is not inside a function; give a line of a function's body",
        What.File, What.Line);
  std::vector<std::string> Near = nearNames(Kernel.graph(), What.Name);
  if (!What.File.empty())
    for (std::string &Name : Near)
      Name = fmt::format(
          "{}:{}", Kernel.graph().file(Kernel.graph().functionsNamed(Name)[0]),
          Name);
  throw InputError("there is no function {}{}; {}", What.Name,
                   What.File.empty() ? "" : " in " + What.File,
                   Near.empty()
                       ? "check the spelling, and that it is not a macro"
                       : "did you mean " + join(Near, ", ") + "?");
}

} // namespace

FunctionRef Index::resolve(std::string_view Spec) const {
  constexpr size_t MostCandidates = 30;
  Wanted What = parseSpec(Spec, From.Build.SourceRoot);
  std::vector<FunctionRef> Found = findBuilt(Calls, What);
  if (Found.empty() && !What.Line)
    Found = findBuilt(Calls, {What.File, std::string(SyscallBody) + What.Name});
  if (Found.empty() && !What.Name.empty())
    Found = findInSource(conditions(), What);
  if (Found.empty())
    rejectUnknown(*this, What);
  if (Found.size() > 1 && What.File.empty()) {
    std::string List;
    for (const FunctionRef &One :
         std::span(Found).first(std::min(Found.size(), MostCandidates)))
      List += fmt::format("\n  {}:{}", One.File, One.Name);
    throw InputError("{} names {} functions; choose one:{}{}", What.Name,
                     Found.size(), List,
                     Found.size() > MostCandidates ? "\n  ..." : "");
  }
  Found[0].AskedLine = What.Line;
  return Found[0];
}

FunctionId Index::resolveBuilt(std::string_view Spec) const {
  FunctionRef Found = resolve(Spec);
  if (Found.Id == None)
    throw InputError("{} ({}:{}) is not in this index; `kreach reach {}:{}` "
                     "says what would build it",
                     Found.Name, Found.File, Found.Line, Found.File,
                     Found.Name);
  return Found.Id;
}

} // namespace kreach
