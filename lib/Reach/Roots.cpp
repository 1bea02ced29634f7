#include "Roots.h"
#include "Handlers.h"
#include "SyscallTable.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringRef.h>

namespace kreach {
namespace {

/// Past the stubs that one SYSCALL_DEFINE makes, to the function with the body.
FunctionId syscallBody(const Graph &Calls, FunctionId Stub) {
  constexpr unsigned MostStubs = 4;
  auto CalleeOnItsLine = [&](FunctionId Caller) {
    for (const CallSite &Site : Calls.sitesIn(Caller))
      for (const CallTarget &Target : Calls.targetsOf(Site))
        if (Calls[Target.Callee].File == Calls[Caller].File &&
            Calls[Target.Callee].Line == Calls[Caller].Line &&
            Calls.name(Target.Callee).find("sys_") != std::string_view::npos)
          return Target.Callee;
    return Caller;
  };
  for (unsigned I = 0; I < MostStubs; ++I)
    Stub = CalleeOnItsLine(Stub);
  return Stub;
}

bool isForArch(const ModelEntry &Rule, std::string_view Arch) {
  return !Rule.has("arch") || llvm::is_contained(Rule.list("arch"), Arch);
}

class RootFinder {
public:
  explicit RootFinder(Workspace &Work) : Work(Work), Calls(Work.Calls) {}

  void addSyscalls(const fs::path &SourceRoot, std::string_view Arch) {
    llvm::DenseMap<Symbol, uint16_t> Costs;
    for (const ModelEntry &Rule :
         Work.Model.section("syscall_costs", {"syscalls!", "cost!"}))
      for (const std::string &Name : Rule.list("syscalls"))
        Costs[Work.Symbols.intern(Name)] = Rule.number("cost");
    std::map<std::string, LaneSet> Borrowed;
    for (const ModelEntry &Rule :
         Work.Model.section("syscall_variants", {"syscalls!", "of!"}))
      for (const std::string &Name : Rule.list("syscalls"))
        Borrowed[Name] |= Work.lanesOf(Rule.text("of"));
    uint16_t Usual = Costs.lookup(Work.Symbols.intern("*"));
    bool HasNative = false;

    for (const ModelEntry &Rule : Work.Model.section(
             "syscalls",
             {"prefix!", "functions!", "arch", "needs", "alias", "except",
              "table", "abis", "compat", "unlisted", "label", "cost"})) {
      bool IsLastResort = Rule.text("prefix").empty() && !Rule.has("arch") &&
                          !Rule.has("label");
      if ((IsLastResort && HasNative) || !isForArch(Rule, Arch) ||
          (Rule.has("needs") && Work.functions(Rule, "needs").empty()))
        continue;
      std::string Tables;
      for (const std::string &File : Rule.list("table"))
        Tables += tryReadFile(SourceRoot / File, MiB).value_or("") + '\n';
      SyscallNames Names =
          parseSyscallTable(Tables, Rule.list("abis"), Rule.flag("compat"));
      for (const auto &[Stub, Target] : stubsOf(Rule)) {
        auto Listed = Names.find(Stub);
        if (Listed == Names.end() && !Names.empty() &&
            !matchesAny(Rule.list("unlisted"), Stub))
          continue;
        std::string Bare =
                        Listed == Names.end()
                            ? Stub.substr(Stub.find('_', Stub.find("sys")) + 1)
                            : Listed->second,
                    Name = Rule.text("label") + Bare;
        HasNative |= !Rule.has("label");
        auto Cost = Costs.find(Work.Symbols.find(Bare));
        EntryId Through = Work.addEntry(
            "syscall", Name, "", syscallBody(Calls, Target), Actor::Local, 0);
        add(Target, Through, Name,
            (Cost == Costs.end() ? Usual : Cost->second) +
                Rule.number("cost", 0));
        Found.back().IsSyscall = true;
        Work.Out.Syscalls.push_back(
            {Work.lanesOf(Name), Borrowed[Bare], Work.Symbols.find(Name)});
      }
    }
    std::ranges::sort(Work.Out.Syscalls, {}, &SyscallLanes::Name);
  }

  void addOthers(std::string_view Arch) {
    for (const ModelEntry &Rule : Work.Model.section(
             "roots",
             {"kind!", "functions", "sections", "macros", "name", "detail",
              "actor", "syscall", "cost", "privilege", "gate", "arch"})) {
      if (!isForArch(Rule, Arch))
        continue;
      for (FunctionId Id : functionsOf(Rule)) {
        EntryId Through =
            Work.addEntry(Rule.text("kind"), Rule.text("name", Calls.name(Id)),
                          Rule.text("detail"), Id, actorOf(Rule), 1);
        add(Id, Through, Rule.text("syscall"), Rule.number("cost", 8));
        if (Rule.has("gate"))
          Found.back().Edge.Gates = Work.addGates(Work.addGate(
              "capability", Rule.text("gate"), Calls[Id].File, Calls[Id].Line,
              {Workspace::level(Rule, "privilege")}));
      }
    }
  }

  std::vector<FunctionRoot> Found;

private:
  void add(FunctionId Id, EntryId Through, std::string_view Syscall,
           int64_t Cost) {
    Found.push_back({Id,
                     {.Line = Work.Symbols.intern(Syscall),
                      .Through = Through,
                      .Cost = uint16_t(Cost),
                      .Kind = EdgeKind::Entry,
                      .Who = Work.Out.Entries[Through].Who}});
  }

  /// By the name in the table. A stub that is an alias is known by the function
  /// that it stands for, or else only by the calls to it.
  std::map<std::string, FunctionId> stubsOf(const ModelEntry &Rule) {
    std::map<std::string, FunctionId> Stubs;
    std::string Prefix = Rule.text("prefix"), Alias = Rule.text("alias");
    std::vector<std::string> Globs = Rule.list("functions"),
                             Except = Rule.list("except");
    auto Add = [&](llvm::StringRef Name, FunctionId Id) {
      Name.consume_front(Alias);
      if (!Calls[Id].has(Definition::Weak) && Name.consume_front(Prefix) &&
          !matchesAny(Except, Name))
        Stubs.emplace(Name, Id);
    };
    for (FunctionId Id : Work.functions(Rule, "functions"))
      if (!Prefix.empty() || !Calls[Id].has(Definition::Static))
        Add(Calls.name(Id), Id);
    if (!Prefix.empty())
      for (const CallSite &Site : Calls.Sites)
        if (std::string_view Name = Calls.text(Site.Through);
            Site.Kind == CallKind::Direct && Site.Targets.Count &&
            Name.starts_with(Prefix) && matchesAny(Globs, Name))
          Add(Name, Calls.targetsOf(Site)[0].Callee);
    return Stubs;
  }

  std::set<FunctionId> functionsOf(const ModelEntry &Rule) {
    std::vector<FunctionId> Named = Work.functions(Rule, "functions");
    std::set<FunctionId> All(Named.begin(), Named.end());
    std::vector<Symbol> Sections = Work.symbols(Rule, "sections");
    std::vector<std::string> Macros = Rule.list("macros");
    auto UsesMacro = [&](const Body &Code) {
      return llvm::any_of(Code.Macros, [&](const MacroUse &Use) {
        return matchesAny(Macros, Work.text(Use.Name));
      });
    };
    for (auto [Id, Code] : llvm::enumerate(Work.Linked.Bodies))
      if (llvm::is_contained(Sections, Code.Section) ||
          (!Macros.empty() && !Code.has(Definition::Static) && UsesMacro(Code)))
        All.insert(Id);
    // module_init(f) and its kin define a variable that points to f.
    for (const Body &Code : Work.Linked.Initialisers)
      for (const Node &N : Code.Nodes)
        if (N.is(NodeKind::Assign) && N.Macro && !Macros.empty() &&
            matchesAny(Macros, Work.text(N.Macro)))
          if (const Node &Value = Code[Code.origin(N.B)];
              Value.is(NodeKind::Function) && Value.A != None &&
              !Work.text(Code.Section).starts_with(".exit"))
            All.insert(Value.A);
    return All;
  }

  Workspace &Work;
  const Graph &Calls;
};

} // namespace

std::vector<FunctionRoot> findFunctionRoots(Workspace &Work,
                                            const fs::path &SourceRoot,
                                            std::string_view Arch) {
  RootFinder Finder(Work);
  Finder.addSyscalls(SourceRoot, Arch);
  Finder.addOthers(Arch);
  return std::move(Finder.Found);
}

} // namespace kreach
