#include "Roots.h"
#include "Handlers.h"
#include "SyscallTable.h"
#include "kreach/Support/Text.h"

namespace kreach {
namespace {

/// Past the stubs that one SYSCALL_DEFINE makes, to the function with the body.
FunctionId syscallBody(const Graph &Calls, FunctionId Stub) {
  for (const CallSite &Site : Calls.sitesIn(Stub))
    for (const CallTarget &Target : Calls.targetsOf(Site))
      if (Calls.name(Target.Callee).size() < Calls.name(Stub).size() + 1 &&
          Calls[Target.Callee].File == Calls[Stub].File &&
          Calls[Target.Callee].Line == Calls[Stub].Line &&
          Calls.name(Target.Callee) != Calls.name(Stub))
        return syscallBody(Calls, Target.Callee);
  return Stub;
}

class RootFinder {
public:
  explicit RootFinder(Workspace &Work) : Work(Work), Calls(Work.Calls) {}

  void addSyscalls(const fs::path &SourceRoot) {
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

    for (const ModelEntry &Rule :
         Work.Model.section("syscalls", {"prefix!", "functions!", "table",
                                         "abis", "compat", "label", "cost"})) {
      if (Rule.text("prefix").empty() && !Found.empty())
        continue;
      SyscallNames Names = parseSyscallTable(
          tryReadFile(SourceRoot / Rule.text("table"), MiB).value_or(""),
          Rule.list("abis"), Rule.flag("compat"));
      for (auto [Whole, Target] : stubsOf(Rule)) {
        std::string_view Stub = Whole.substr(Rule.text("prefix").size());
        auto Listed = Names.find(Stub);
        if (Listed == Names.end() && !Names.empty())
          continue;
        std::string Bare(Names.empty() ? Stub.substr(Stub.find("sys_") + 4)
                                       : Listed->second),
            Name = Rule.text("label") + Bare;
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

  void addOthers() {
    for (const ModelEntry &Rule : Work.Model.section(
             "roots",
             {"kind!", "functions", "sections", "macros", "name", "detail",
              "actor", "syscall", "cost", "privilege", "gate"})) {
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

  /// By name. A stub that is an alias is known only by the calls to it.
  std::map<std::string_view, FunctionId> stubsOf(const ModelEntry &Rule) {
    std::map<std::string_view, FunctionId> Stubs;
    std::string Prefix = Rule.text("prefix");
    for (FunctionId Id : Work.functions(Rule, "functions"))
      if (!Calls[Id].has(Definition::Weak) &&
          Calls.name(Id).starts_with(Prefix))
        Stubs.emplace(Calls.name(Id), Id);
    for (const CallSite &Site : Calls.Sites)
      if (std::string_view Name = Calls.text(Site.Through);
          Site.Kind == CallKind::Direct && Site.Targets.Count &&
          Name.starts_with(Prefix) && matchesAny(Rule.list("functions"), Name))
        if (FunctionId Id = Calls.targetsOf(Site)[0].Callee;
            !Calls[Id].has(Definition::Weak))
          Stubs.emplace(Name, Id);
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
                                            const fs::path &SourceRoot) {
  RootFinder Finder(Work);
  Finder.addSyscalls(SourceRoot);
  Finder.addOthers();
  return std::move(Finder.Found);
}

} // namespace kreach
