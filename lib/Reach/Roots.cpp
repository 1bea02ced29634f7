#include "Roots.h"
#include "SyscallTable.h"
#include "kreach/Graph/Scan.h"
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

bool isAmong(const model::Names &Chosen, std::string_view Arch) {
  return Chosen.empty() || llvm::is_contained(Chosen, Arch);
}

class RootFinder {
public:
  explicit RootFinder(RoutePool &Pool) : Pool(Pool), Calls(Pool.Calls) {}

  void addSyscalls(const fs::path &SourceRoot, std::string_view Arch) {
    llvm::DenseMap<Symbol, uint16_t> Costs;
    for (const model::SyscallCost &Rule : Pool.Model.SyscallCosts)
      for (const std::string &Name : Rule.Syscalls)
        Costs[Pool.Symbols.intern(Name)] = Rule.Cost;
    std::map<std::string, SyscallGroupSet> Borrowed;
    for (const model::SyscallVariant &Rule : Pool.Model.SyscallVariants)
      for (const std::string &Name : Rule.Syscalls)
        Borrowed[Name] |= Pool.groupsOf(Rule.Of);
    uint16_t Usual = Costs.lookup(Pool.Symbols.intern("*"));
    bool HasNative = false;

    for (const model::SyscallAbi &Rule : Pool.Model.Syscalls) {
      bool IsLastResort =
          Rule.Prefix.empty() && Rule.Arch.empty() && Rule.Label.empty();
      if ((IsLastResort && HasNative) || !isAmong(Rule.Arch, Arch) ||
          (!Rule.Needs.empty() && Pool.functions(Rule, Rule.Needs).empty()))
        continue;
      std::string Tables;
      for (const std::string &File : Rule.Tables)
        Tables += tryReadFile(SourceRoot / File, MiB).value_or("") + '\n';
      SyscallNames Names = parseSyscallTable(Tables, Rule.Abis, Rule.IsCompat);
      for (const auto &[Stub, Target] : stubsOf(Rule)) {
        auto Listed = Names.find(Stub);
        if (Listed == Names.end() && !Names.empty() &&
            !matchesAny(Rule.Unlisted, Stub))
          continue;
        std::string Bare =
                        Listed == Names.end()
                            ? Stub.substr(Stub.find('_', Stub.find("sys")) + 1)
                            : Listed->second,
                    Name = Rule.Label + Bare;
        HasNative |= Rule.Label.empty();
        auto Cost = Costs.find(Pool.Symbols.find(Bare));
        EntryId Through = Pool.addEntry(
            "syscall", Name, "", syscallBody(Calls, Target), Actor::Local, 0);
        add(Target, Through, Name,
            (Cost == Costs.end() ? Usual : Cost->second) + Rule.Cost);
        Found.back().IsSyscall = true;
        Pool.Out.Syscalls.push_back(
            {Pool.groupsOf(Name), Borrowed[Bare], Pool.Symbols.find(Name),
             llvm::any_of(Pool.Model.EssentialSyscalls,
                          [&](const model::NameList &Row) {
                            return matchesAny(Row.All, Bare);
                          })});
      }
    }
    std::ranges::sort(Pool.Out.Syscalls, {}, &SyscallGroups::Name);
  }

  void addOthers(std::string_view Arch) {
    for (const model::Root &Rule : Pool.Model.Roots) {
      if (!isAmong(Rule.Arch, Arch))
        continue;
      for (FunctionId Id : functionsOf(Rule)) {
        EntryId Through = Pool.addEntry(
            Rule.Kind,
            Rule.Name.empty() ? Calls.name(Id) : std::string_view(Rule.Name),
            Rule.Detail, Id, Rule.Who, 1);
        add(Id, Through, Rule.Syscall, Rule.Cost);
        Found.back().StartsModule =
            Rule.Who == Actor::Boot && Rule.Sections.empty();
        if (!Rule.Gate.empty())
          Found.back().Edge.Gates = Pool.addGates(
              Pool.addGate("capability", Rule.Gate, Calls[Id].File,
                           Calls[Id].Line, {Rule.Privilege}));
      }
    }
  }

  std::vector<FunctionRoot> Found;

private:
  void add(FunctionId Id, EntryId Through, std::string_view Syscall,
           int64_t Cost) {
    Found.push_back({Id,
                     {.Line = Pool.Symbols.intern(Syscall),
                      .Through = Through,
                      .Cost = uint16_t(Cost),
                      .Kind = EdgeKind::Entry,
                      .Who = Pool.Out.Entries[Through].Who}});
  }

  /// By the name in the table. A stub that is an alias is known by the function
  /// that it stands for, or else only by the calls to it.
  std::map<std::string, FunctionId> stubsOf(const model::SyscallAbi &Rule) {
    std::map<std::string, FunctionId> Stubs;
    std::string Prefix = Rule.Prefix, Alias = Rule.Alias;
    std::vector<std::string> Globs = Rule.Functions, Except = Rule.Except;
    auto Add = [&](llvm::StringRef Name, FunctionId Id) {
      Name.consume_front(Alias);
      if (!Calls[Id].has(Definition::Weak) && Name.consume_front(Prefix) &&
          !matchesAny(Except, Name))
        Stubs.emplace(Name, Id);
    };
    for (FunctionId Id : Pool.functions(Rule, Rule.Functions))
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

  std::set<FunctionId> functionsOf(const model::Root &Rule) {
    std::vector<FunctionId> Named = Pool.functions(Rule, Rule.Functions);
    std::set<FunctionId> All(Named.begin(), Named.end());
    std::vector<Symbol> Sections = Pool.symbols(Rule, Rule.Sections);
    std::vector<std::string> Macros = Rule.Macros;
    auto UsesMacro = [&](const Body &Code) {
      return llvm::any_of(Code.Macros, [&](const MacroUse &Use) {
        return matchesAny(Macros, Pool.text(Use.Name));
      });
    };
    if (!Sections.empty() || !Macros.empty())
      for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Bodies))
        if (llvm::is_contained(Sections, Code.Section) ||
            (!Macros.empty() && !Code.has(Definition::Static) &&
             UsesMacro(Code)))
          All.insert(Id);
    for (FunctionId Id : Pool.functions(Rule, Rule.NamedIn))
      for (const Node &N : Pool.Linked.Bodies[Id].Nodes)
        if (N.is(NodeKind::Function) && N.A != None)
          All.insert(N.A);
    // module_init(f) and its kin define a variable that points to f.
    auto Starts = [&](const Body &Code, const Node &N) {
      if (!N.is(NodeKind::Assign) || !N.Macro)
        return false;
      const Node &Value = Code[Code.origin(N.B)];
      return Value.is(NodeKind::Function) && Value.A != None &&
             matchesAny(Macros, Pool.text(N.Macro)) &&
             !Pool.text(Code.Section).starts_with(".exit");
    };
    if (!Macros.empty())
      forEachNodeWhere(Pool.Linked, initialisersOf(Pool.Linked), Starts,
                       [&](const Body &Code, const Node &N, CodeId) {
                         All.insert(Code[Code.origin(N.B)].A);
                       });
    return All;
  }

  RoutePool &Pool;
  const Graph &Calls;
};

} // namespace

std::vector<FunctionRoot> findFunctionRoots(RoutePool &Pool,
                                            const fs::path &SourceRoot,
                                            std::string_view Arch) {
  RootFinder Finder(Pool);
  Finder.addSyscalls(SourceRoot, Arch);
  Finder.addOthers(Arch);
  return std::move(Finder.Found);
}

} // namespace kreach
