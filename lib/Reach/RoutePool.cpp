#include "RoutePool.h"
#include "kreach/Graph/Scan.h"
#include "kreach/Support/Text.h"
#include <llvm/ADT/StringExtras.h>

namespace kreach {

/// A DenseMap keeps the two highest keys for itself.
template <typename T> static uint64_t hashKey(llvm::ArrayRef<T> Parts) {
  return hashBytes(llvm::toStringRef(
             llvm::ArrayRef(reinterpret_cast<const uint8_t *>(Parts.data()),
                            Parts.size() * sizeof(T)))) >>
         1;
}

static uint64_t hashKey(const Gate &Of) {
  return hashKey<uint32_t>({Of.Kind, Of.Detail, Of.File, Of.Line,
                            uint32_t(Of.Asks.Privilege),
                            uint32_t(Of.Asks.Setup), Of.Passes});
}

std::string constantName(const Node &Constant, const SymbolPool &Symbols) {
  auto InName = [](char C) { return llvm::isAlnum(C) || C == '_'; };
  for (llvm::StringRef Rest = Symbols[Constant.Name]; !Rest.empty();) {
    Rest = Rest.drop_until(InName);
    llvm::StringRef Word = Rest.take_while(InName);
    Rest = Rest.drop_front(Word.size());
    if (!Word.empty() && !llvm::isDigit(Word[0]) && !Rest.starts_with("("))
      return Word.str();
  }
  return Constant.value() > 255 ? fmt::format("{:#x}", Constant.value())
                                : std::to_string(Constant.value());
}

RoutePool::RoutePool(Program &Linked, KernelModel &Model,
                     const flow::KernelApi &Api, flow::BudgetLog &Budgets)
    : Linked(Linked), Model(Model), Api(Api), Budgets(Budgets),
      Symbols(Linked.Symbols), Calls(Linked.graph()) {
  addGates({});
  addGate("capability",
          "a physical device belongs to the initial namespaces, so the "
          "capability must be held there",
          0, 0, {Level::Root});
  // All groups must be known before the first syscall asks for its own.
  for (const model::Handler &Rule : Model.Handlers)
    addSyscallGroup(Rule, Rule.Syscalls);
  for (const model::HandleMaker &Rule : Model.HandleMakers) {
    addSyscallGroup(Rule, Rule.Syscalls);
    addSyscallGroup(Rule, syscallsWithPairs(Rule));
  }
  for (const model::UserNamespaces &Rule : Model.UserNamespaces)
    addSyscallGroup(Rule, Rule.Syscalls);
}

std::vector<FunctionId> RoutePool::functions(const model::Rule &Rule,
                                             const model::Names &Names) {
  std::vector<FunctionId> Found;
  for (const std::string &Glob : Names) {
    size_t Before = Found.size();
    std::string_view Prefix = std::string_view(Glob).substr(0, Glob.find('*'));
    auto Named = std::ranges::equal_range(
        Calls.FunctionsByName, Prefix, {},
        [&](FunctionId Id) { return Calls.name(Id).substr(0, Prefix.size()); });
    for (FunctionId Id : Named)
      if (matchesGlob(Glob, Symbols[Linked.Tables.Functions[Id].Name]))
        Found.push_back(Id);
    if (Found.size() == Before)
      Model.noteUnmatched(Rule, Glob);
  }
  return Found;
}

std::vector<Symbol> RoutePool::symbols(const model::Rule &Rule,
                                       const model::Names &Names) {
  std::vector<Symbol> Found;
  for (const std::string &Name : Names) {
    if (Symbol Known = Symbols.find(Name))
      Found.push_back(Known);
    else
      Model.noteUnmatched(Rule, Name);
  }
  return Found;
}

std::optional<int64_t> RoutePool::constant(std::string_view Name) {
  if (!Constants) {
    std::vector<bool> IsInModel(Symbols.size());
    for (llvm::StringRef Phrase : Model.Words)
      for (llvm::StringRef Word : llvm::split(Phrase, ' '))
        IsInModel[Symbols.find(Word)] = true;
    Constants.emplace();
    forEachNodeWhere(
        Linked, allCode(Linked),
        [&](const Body &, const Node &N) {
          return N.is(NodeKind::Constant) && N.Name && IsInModel[N.Name];
        },
        [&](const Body &, const Node &N, CodeId) {
          Constants->try_emplace(N.Name, N.value());
        });
  }
  auto Found = Constants->find(Symbols.find(Name));
  return Found == Constants->end() ? std::nullopt
                                   : std::optional(Found->second);
}

GateId RoutePool::addGate(std::string_view Kind, std::string_view Detail,
                          Symbol File, uint32_t Line, Needs Asks) {
  return addGate({Symbols.intern(Kind), Symbols.intern(Detail), File, Line,
                  Asks,
                  Kind == "unknown" ? Gate::Role::Guess : Gate::Role::Plain});
}

GateId RoutePool::addGate(const Gate &Made) {
  auto [Known, IsNew] = GateIds.try_emplace(hashKey(Made), Out.Gates.size());
  if (IsNew)
    Out.Gates.push_back(Made);
  if (Journal)
    Journal->insert({Known->second, None});
  return Known->second;
}

void RoutePool::markRefusing(GateId Setting) {
  Out.Gates[Setting].Refuses = true;
  if (Journal)
    Journal->insert({Setting, Setting});
}

void RoutePool::markWaivable(GateId Check, GateId Setting) {
  if (Journal)
    Journal->insert({Check, Setting});
  if (Gate &Marked = Out.Gates[Check];
      Out.Gates[Setting].Is == Gate::Role::ChangedSetting &&
      Marked.Is == Gate::Role::Plain &&
      Marked.File == Out.Gates[Setting].File) {
    Marked.Is = Gate::Role::Waivable;
    Marked.Subject = Setting;
  }
}

void RoutePool::adoptGates(const Routes &Stored) {
  Out = {.Gates = copyOf(Stored.Gates),
         .Placeholders = copyOf(Stored.Placeholders)};
  GateIds = decltype(GateIds)(Out.Gates.size());
  SetIds = decltype(SetIds)(Stored.GateSets.size());
  AsksBySet.clear();
  for (auto [Id, One] : llvm::enumerate(Out.Gates))
    GateIds.try_emplace(hashKey(One), Id);
  for (Range Set : Stored.GateSets)
    addGates({Stored.GateIds[Set].begin(), Set.Count});
  Journal.emplace();
}

GateSetId RoutePool::addSwitch(const model::Switched &Rule, Symbol File,
                               uint32_t Line) {
  if (Rule.Sysctl.empty())
    return 0;
  Gate Made{.Kind = Symbols.intern("sysctl"),
            .Detail = Symbols.intern(
                fmt::format("{} must not be {}", Rule.Sysctl, Rule.ClosedAt)),
            .File = File,
            .Line = Line,
            .Is = Gate::Role::KeptSetting,
            .IsExact = true,
            .Name = Symbols.intern(Rule.Sysctl)};
  for (auto [Bit, Sample] : llvm::enumerate(SettingSamples))
    Made.Passes |= (Sample != Rule.ClosedAt) << Bit;
  return addGates(addGate(Made));
}

GateSetId RoutePool::addGates(llvm::ArrayRef<GateId> Gates) {
  auto [Known, IsNew] = SetIds.try_emplace(hashKey(Gates), Out.GateSets.size());
  if (IsNew) {
    Out.GateSets.push_back(appendRows(Out.GateIds, Gates));
    Needs All;
    for (GateId Id : Gates)
      All = All | Out.Gates[Id].Asks;
    AsksBySet.push_back(All);
  }
  return Known->second;
}

GateSetId RoutePool::joinGates(GateSetId First, GateSetId Second) {
  if (!First || !Second)
    return First | Second;
  auto [Known, IsNew] = Joined.try_emplace({First, Second});
  if (!IsNew)
    return Known->second;
  GateList Both = gatesIn(First);
  for (GateId Id : gatesIn(Second))
    if (!llvm::is_contained(Both, Id))
      Both.push_back(Id);
  return Known->second = addGates(Both);
}

DoubtId RoutePool::addDoubt(std::string_view Reason) {
  Symbol Text = Symbols.intern(Reason);
  if (!llvm::is_contained(Out.Reasons, Text))
    Out.Reasons.push_back(Text);
  if (FirstStated + Out.Reasons.size() > UINT8_MAX)
    throw InputError("the kernel model gives more than 200 different reasons "
                     "for doubt; reuse one");
  return DoubtId(FirstStated + llvm::find(Out.Reasons, Text) -
                 Out.Reasons.begin());
}

GateList RoutePool::gatesIn(GateSetId Set) const {
  Table<GateId> Ids = Table(Out.GateIds)[Out.GateSets[Set]];
  return {Ids.begin(), Ids.end()};
}

EntryId RoutePool::addEntry(std::string_view Kind, std::string_view Name,
                            std::string_view Detail, FunctionId Handler,
                            Actor Who, uint8_t Rank) {
  Entry Made{Symbols.intern(Kind),
             Symbols.intern(Name),
             Symbols.intern(Detail),
             Calls.variantsOf(Handler).First,
             Who,
             Rank};
  auto [Known, IsNew] = EntryIds.try_emplace(
      {Made.Kind, Made.Name, Made.Detail, Made.Handler}, Out.Entries.size());
  if (IsNew)
    Out.Entries.push_back(Made);
  return Known->second;
}

uint8_t RoutePool::addSyscallGroup(const model::Rule &Rule,
                                   const model::Names &Names) {
  if (Names.empty())
    return 0;
  if (!llvm::is_contained(Groups, Names))
    Groups.push_back(Names);
  if (Groups.size() > 8 * sizeof(SyscallGroupSet))
    Rule.reject(
        "the model has more than 64 different lists of syscalls; reuse one");
  return llvm::find(Groups, Names) - Groups.begin() + 1;
}

SyscallGroupSet RoutePool::groupsOf(std::string_view Syscall) const {
  SyscallGroupSet Set = 0;
  for (size_t I = 0; I < Groups.size(); ++I)
    if (matchesAny(Groups[I], withoutAbi(Syscall)))
      Set |= groupBit(I + 1);
  return Set;
}

} // namespace kreach
