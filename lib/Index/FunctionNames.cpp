// NAME, FILE:NAME and FILE:LINE to a function.
#include "kreach/CText/SourceNames.h"
#include "kreach/Index/Index.h"
#include "kreach/Kbuild/SourceConditions.h"
#include "kreach/Support/Browse.h"
#include "kreach/Support/SymbolName.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

struct Wanted {
  std::string File, Name;
  unsigned Line = 0;

  bool matches(const FunctionRef &Candidate) const {
    return Line ? Candidate.Line <= Line && Line <= Candidate.EndLine
                : Candidate.Name == Name;
  }
};

Wanted parseSpec(std::string_view Spec, const Index &Kernel) {
  // A frame of a stack trace, a place as compilers and grep print it, and a
  // name with or without its file.
  static const Regex Frame(R"(([\w.$]+)\+0x[[:xdigit:]])"),
      Place(R"((?s)^(.+?)(?::|#L)(\d+)(?:$|[:-]))"),
      Named(R"((?s)^(.+?):+([^:]+)$)");
  Spec = trim(Spec);
  std::string_view File;
  if (std::optional<Regex::Groups> Parts = Named.find(Spec);
      Parts && !Frame.matches((*Parts)[1]))
    File = (*Parts)[1];
  if (std::string_view Symbol = Frame.group(Spec); !Symbol.empty())
    return {File.empty() ? "" : Kernel.pathInTree(File),
            std::string(sourceName(Symbol))};
  if (std::optional<Regex::Groups> Parts = Place.find(Spec))
    return {Kernel.pathInTree((*Parts)[1]), std::string((*Parts)[2]),
            toUnsigned((*Parts)[2])};
  if (!File.empty())
    return {Kernel.pathInTree(File),
            std::string(sourceName(trim(Spec.substr(Spec.rfind(':') + 1))))};
  // A file is kept whole, for the message that it gets.
  std::string Path = Kernel.pathInTree(Spec);
  return {"", Kernel.tree().find(Path) || Spec.find('/') != Spec.npos
                  ? Path
                  : std::string(sourceName(Spec))};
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

/// The function's other names: a syscall by its own name or its stub's, and the
/// padding that kallsyms lists before a function.
std::vector<FunctionRef> findByOtherName(const Index &Kernel, Wanted What) {
  for (const std::string &Name : sourceNames().spellingsOf(What.Name)) {
    What.Name = Name;
    if (std::vector<FunctionRef> Found = findBuilt(Kernel.graph(), What);
        !Found.empty())
      return Found;
  }
  return {};
}

/// A C function of the same name is then a fallback for other architectures.
void rejectAssembly(const Index &Kernel, const std::string &Name) {
  const KernelBuild &Build = Kernel.origin().Build;
  for (const std::string &Directory :
       {"arch/" + Build.Arch, std::string("lib")})
    for (const fs::path &Path : entriesBelow(Build.SourceRoot / Directory)) {
      if (Path.extension() != ".S" || !Kernel.tree().find(Path.native()))
        continue;
      std::string File = Kernel.tree().relative(Path.native()),
                  Text = Kernel.tree().text(File);
      if (Text.find(Name) == Text.npos)
        continue;
      for (std::string_view Defined :
           sourceNames().AssemblyDefinition.all(Text))
        if (Defined == Name && Kernel.conditions().at(File, 0).Holds)
          throw InputError(
              "{} is written in assembly ({}:{}), and kreach reads only C; ask "
              "about a function that calls it",
              Name, File, 1 + std::count(Text.c_str(), &Defined[0], '\n'));
    }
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
    if (unsigned Distance = Name.edit_distance_insensitive(Other, true, Limit);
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
  if (What.File.ends_with(".S") || What.File.ends_with(".rs"))
    throw InputError("{} is {}, and kreach reads only C", What.File,
                     What.File.ends_with(".S") ? "assembly" : "Rust");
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

std::string Index::pathInTree(const fs::path &Given) const {
  const fs::path &Root = From.Build.SourceRoot;
  std::string AsGiven = Given.lexically_normal();
  if (Calls.functionsIn(AsGiven).Count)
    return AsGiven;
  std::error_code Error;
  for (const fs::path &Start : {Root, fs::current_path(Error)})
    if (fs::path Real = fs::canonical(Start / Given, Error); !Error)
      if (std::string Named = Tree.relative(Real.native());
          !Named.starts_with('/'))
        return Named;
  return Tree.relative(AsGiven);
}

FunctionId Index::idOf(std::string_view Path, std::string_view Name) const {
  for (FunctionId Id : Calls.functionsNamed(Name))
    if (Calls.file(Id) == Path)
      return Id;
  return None;
}

FunctionRef Index::resolve(std::string_view Spec) const {
  constexpr size_t MostCandidates = 30;
  Wanted What = parseSpec(Spec, *this);
  std::vector<FunctionRef> Found = findBuilt(Calls, What);
  if (Found.empty() && !What.Line)
    Found = findByOtherName(*this, What);
  if (Found.empty() && !What.Line && !What.Name.empty() &&
      !What.File.ends_with(".c") && !What.File.ends_with(".h"))
    rejectAssembly(*this, What.Name);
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

FunctionId FunctionRef::builtId() const {
  if (Id == None)
    throw InputError("{} ({}:{}) is not in this index; `kreach reach {}:{}` "
                     "says what would build it",
                     Name, File, Line, File, Name);
  return Id;
}

FunctionId Index::resolveBuilt(std::string_view Spec) const {
  return resolve(Spec).builtId();
}

} // namespace kreach
