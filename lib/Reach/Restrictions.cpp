#include "Restrictions.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

namespace kreach {
namespace {

using Reason = Restrictions::Reason;

Reason addClause(Restrictions &To, const PolicyLine &From,
                 std::string_view Does) {
  return To.addReason(fmt::format("{}:{} {}", From.File, From.Line, Does));
}

/// None if that cannot be told.
std::optional<bool> passes(const Gate &Setting, int64_t Value) {
  int64_t Least = SettingSamples.front(), Most = SettingSamples.end()[-2];
  if (!Setting.IsExact && (Value < Least || Value > Most))
    return std::nullopt;
  return Setting.Passes >> (std::clamp(Value, Least, Most + 1) - Least) & 1;
}

class MachineReader {
public:
  MachineReader(const Routes &Map, const Graph &Calls, const Policy &Rules)
      : Map(Map), Calls(Calls), Rules(Rules) {}

  Restrictions run() {
    readModules();
    for (auto [Id, One] : llvm::enumerate(Map.Gates))
      readGate(Id, One);
    for (const auto &[Name, From] : Rules.SkippedInitcalls)
      for (FunctionId Id : Calls.functionsNamed(Name))
        skip(Id, addClause(Made, From, "skips " + Name));
    return std::move(Made);
  }

private:
  std::string nameOf(ComponentId Id) const {
    return asModprobeReads(Calls.text(Map.Components[Id].Name));
  }

  void readModules() {
    for (const LoadableModule &One : Map.Modules) {
      std::string Name = nameOf(One.Component);
      if (const PolicyLine *From =
              Rules.Modules.blocks(Name, One.HasSoftDependency)) {
        Made.Withheld[One.Loading] =
            addClause(Made, *From, "keeps " + Name + " from loading");
      } else if (const PolicyLine *Inviting = Rules.Modules.invites(Name)) {
        addClause(Made, *Inviting, "loads " + Name);
        Made.Invited.push_back(One.Loading);
        Made.Opens = true;
      } else if (const PolicyLine *Hiding =
                     Rules.Modules.hidesAliasesOf(Name)) {
        Hidden[One.Component] = Made.NotGiven[One.Loading] =
            addClause(Made, *Hiding, "blacklists " + Name);
      }
    }
    if (!Made.Withheld.empty())
      withholdDependents();
  }

  /// A module does not load without those that it depends on.
  void withholdDependents() {
    for (size_t Before = 0;
         std::exchange(Before, Made.Withheld.size()) != Made.Withheld.size();)
      for (const LoadableModule &One : Map.Modules)
        for (const Bringing &Needed : std::ranges::equal_range(
                 Map.Brings, One.Loading, {}, &Bringing::By))
          if (Reason Why = Made.Withheld.lookup(Needed.Brought))
            Made.Withheld.try_emplace(One.Loading, Why);
    for (const LoadableModule &One : Map.Modules)
      Gone.at(One.Component) = Made.Withheld.lookup(One.Loading);
    Made.Absent.reserve(Map.Contexts.size());
    for (const Context &In : Map.Contexts)
      Made.Absent.push_back(Table(Gone)[In.Component]);
  }

  /// The line that gives a setting a value which the gate's default does not
  /// stand for, or 0.
  Reason overrides(const Gate &Setting) {
    if (!Setting.Name)
      return 0;
    auto [Known, IsNew] = Values.try_emplace(Setting.Name);
    auto &[Given, Why] = Known->second;
    if (IsNew)
      Given = Rules.Settings.find(Calls.text(Setting.Name));
    if (!Given || passes(Setting, Given->Number) !=
                      (Setting.Is == Gate::Role::ChangedSetting))
      return 0;
    if (!Why)
      Why = addClause(Made, Given->From,
                      fmt::format("sets {} to {}", Calls.text(Setting.Name),
                                  Given->Number));
    return Why;
  }

  Reason refuses(const Gate &Request) {
    if (Reason Why = Table(Gone)[Request.Subject]; Why || !Request.Name)
      return Why;
    const PolicyLine *From = nullptr;
    for (llvm::StringRef Alias : llvm::split(Calls.text(Request.Name), ' ')) {
      From = Rules.Modules.diverts(asModprobeReads(Alias),
                                   nameOf(Request.Subject));
      if (!From)
        return Hidden.lookup(Request.Subject);
    }
    return From ? addClause(Made, *From,
                            fmt::format("diverts {}", Calls.text(Request.Name)))
                : 0;
  }

  void readGate(GateId Id, const Gate &One) {
    Restrictions::Ruling New;
    switch (One.Is) {
    case Gate::Role::KeptSetting:
      // The administrator wants it so, and only who can change it gets past.
      New = {.Asks = {One.ChangedBy}, .Why = overrides(One)};
      break;
    case Gate::Role::ChangedSetting:
    case Gate::Role::Waivable:
      New.Why = overrides(
          One.Is == Gate::Role::Waivable ? Map.Gates[One.Subject] : One);
      Made.Opens |= New.Why != 0;
      break;
    case Gate::Role::Request:
      New = {.Closes = true, .Why = refuses(One)};
      break;
    case Gate::Role::Node:
      if (auto Closed = Rules.ClosedNodes.find(Calls.text(One.Name));
          Closed != Rules.ClosedNodes.end())
        New = {.Asks = {Level::Root},
               .Why = addClause(Made, Closed->second,
                                "leaves " + Closed->first + " to root")};
      break;
    default:
      break;
    }
    if (New.Why)
      Made.Gates[Id] = New;
  }

  /// Every function that is freed after boot starts paths of its own, so those
  /// that only the skipped one calls must go with it.
  void skip(FunctionId Initcall, Reason Why) {
    llvm::DenseSet<FunctionId> Skipped = {Initcall};
    for (std::vector<FunctionId> Rest = {Initcall}; !Rest.empty();) {
      FunctionId Id = Rest.back();
      Rest.pop_back();
      Made.remove(Map, Calls, Id, Why);
      for (const CallSite &Site : Calls.sitesIn(Id))
        for (FunctionId Callee : Calls.calleesOf(Site))
          if (Calls[Callee].Section == Calls[Initcall].Section &&
              llvm::all_of(Calls.callersOf(Callee),
                           [&](SiteId Call) {
                             return Skipped.contains(Calls.Sites[Call].Caller);
                           }) &&
              Skipped.insert(Callee).second)
            Rest.push_back(Callee);
    }
  }

  const Routes &Map;
  const Graph &Calls;
  const Policy &Rules;
  Restrictions Made;
  /// By component.
  std::vector<Reason> Gone = std::vector<Reason>(Map.Components.size());
  llvm::DenseMap<uint32_t, Reason> Hidden;
  std::map<Symbol, std::pair<std::optional<Sysctls::Value>, Reason>> Values;
};

} // namespace

Restrictions Restrictions::ofMachine(const Routes &Map, const Graph &Calls,
                                     const Policy &Rules) {
  return MachineReader(Map, Calls, Rules).run();
}

Restrictions Restrictions::ofFilters(const Routes &Map, const Graph &Calls,
                                     const Policy &Rules,
                                     const SeccompHost &Host) {
  Restrictions Made;
  Made.IsFilter = true;
  if (Rules.Filters.empty())
    return Made;
  auto Refuses = [&](Symbol Syscall, const ArgumentTest *Test) -> Reason {
    std::string_view Name = Calls.text(Syscall);
    for (const SeccompFilter &Filter : Rules.Filters)
      if (std::optional<PolicyLine> From = Filter.refuses(
              Host, Name,
              Test ? std::optional(SyscallArgument{Test->Position, Test->Value,
                                                   Test->Known})
                   : std::nullopt))
        return addClause(Made, *From,
                         fmt::format("refuses {}{}{}", Name,
                                     Test ? " with " : "",
                                     Calls.text(Test ? Test->Name : 0)));
    return 0;
  };
  llvm::DenseMap<Symbol, Reason> Whole;
  std::multimap<std::string_view, Symbol> Allowed;
  for (const SyscallGroups &One : Map.Syscalls)
    if (Reason Why = Refuses(One.Name, nullptr))
      Whole[One.Name] = Why;
    else
      Allowed.emplace(withoutAbi(Calls.text(One.Name)), One.Name);

  // An entry that is no syscall names one only as an example of its kind.
  auto HasStandIn = [&](Symbol Example) {
    SyscallGroupSet Job = groupsOf(Map, Example).Groups;
    return Allowed.contains(Calls.text(Example)) ||
           llvm::any_of(Map.Syscalls, [&](const SyscallGroups &Other) {
             return Job && (Other.Borrowed & Job) == Job &&
                    !Whole.lookup(Other.Name);
           });
  };
  for (auto [Id, Edge] : llvm::enumerate(Map.Edges[Map.entryEdges()]))
    if (Reason Why = Whole.lookup(Edge.Line);
        Why && !(Map.Entries[Edge.Through].Rank && HasStandIn(Edge.Line)))
      Made.ClosedEntries[Id] = Why;

  auto AddApproach = [&](ContextId To) {
    if (Made.Approach.insert(To))
      for (uint32_t Label : Map.labelsAt(To))
        if (const RouteLabel &End = Map.label(Label);
            !End.Doubts && End.Who == Actor::Local && !End.detours())
          for (const RouteLabel &Step : traceIn(Map, Label))
            Made.Approach.insert(Map.contextOf(Step));
  };
  for (const ArgumentTest &Test : Map.ArgumentTests)
    for (auto [Bare, Syscall] :
         llvm::make_range(Allowed.equal_range(Calls.text(Test.Syscall))))
      if (Reason Why = Refuses(Syscall, &Test)) {
        Made.RefusedArguments[{Test.Edge, Syscall}] = Why;
        Made.Screened.insert(Syscall);
        AddApproach(Map.Edges[Test.Edge].From);
      }
  for (const Provision &One : Map.Provisions)
    if (One.SyscallGroup)
      AddApproach(One.In);
  return Made;
}

void Restrictions::remove(const Routes &Map, const Graph &Calls, FunctionId Id,
                          Reason Why) {
  Absent.resize(Map.Contexts.size());
  for (ContextId Each : Map.contextsOf(Calls, Id))
    Absent.at(Each) = Why;
}

Reason Restrictions::refusal(const Routes &Map, const RouteLabel &Label,
                             uint32_t Edge) const {
  if (!IsFilter)
    return Absent.empty() ? 0 : Table(Absent)[Map.Edges[Edge].To];
  if (Label.Who != Actor::Local)
    return 0;
  if (Map.Edges[Edge].From == None)
    return ClosedEntries.lookup(Edge);
  // Past its command, or in a module's own start, the arguments are others.
  return Label.Rank < CommandRank && !Label.Loading &&
                 Screened.contains(Label.Syscall)
             ? RefusedArguments.lookup({Edge, Label.Syscall})
             : 0;
}

bool Restrictions::forbids(const Routes &Map, const RouteLabel &Label) const {
  return refusal(Map, Label.Parent == None ? Label : Map.label(Label.Parent),
                 Label.Edge);
}

const Restrictions *rulerOf(const Routes &Map, GateId Id) {
  for (const Restrictions *Limit : llvm::reverse(Map.Limits))
    if (Limit->Gates.contains(Id))
      return Limit;
  return nullptr;
}

} // namespace kreach
