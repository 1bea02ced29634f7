#include "CallPolicy.h"
#include <bit>

namespace kreach {

/// Those that the rule names, and those that are given one of its records.
static std::vector<FunctionId>
functionsBehind(RoutePool &Pool, const model::FunctionGate &Rule) {
  std::vector<FunctionId> Found = Pool.functions(Rule, Rule.Functions);
  for (Symbol Record : Pool.symbols(Rule, Rule.Records))
    for (auto [Id, Code] : llvm::enumerate(Pool.Linked.Bodies))
      if (std::ranges::count(std::span(Code.Locals).first(Code.Parameters),
                             Record, &Local::Type))
        Found.push_back(Id);
  return Found;
}

CallPolicy::CallPolicy(RoutePool &Pool, Handlers &Tables)
    : Pool(Pool), EntryCosts(Pool.Calls.Functions.size()),
      EntryDoubts(EntryCosts.size()),
      Lost(Pool.addDoubt("the pointer was not followed, so only the "
                         "function's type matches")),
      NotQueued(Pool.addDoubt("it is set up here, but no line was found that "
                              "queues it")) {
  // The more callers a function has, the less a path through it says.
  for (auto [Id, Row] : llvm::enumerate(Pool.Calls.Functions))
    EntryCosts[Id] = (Row.has(Definition::Shared) ? 1 : 2) +
                     std::bit_width(Row.Callers.Count / 4);

  std::set<Symbol> Called;
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind != CallKind::Direct)
      Called.insert(Site.Through);
  auto Matching = [&](const model::Names &Globs) {
    return llvm::make_filter_range(Called, [&](Symbol Slot) {
      return matchesAny(Globs, Pool.text(Slot));
    });
  };
  for (const model::Detour &Rule : Pool.Model.Detours) {
    auto Cost = uint16_t(Rule.Cost.value_or(DetourCost));
    DoubtId Doubt = Rule.Doubt.empty() ? NoDoubt : Pool.addDoubt(Rule.Doubt);
    for (FunctionId Id : Pool.functions(Rule, Rule.Functions)) {
      std::tie(EntryCosts[Id], EntryDoubts[Id]) = std::pair(Cost, Doubt);
      if (Rule.OtherObject)
        OtherObjectFunctions.insert(Id);
    }
    for (Symbol Slot : Matching(Rule.Slots)) {
      SlotCosts[Slot] = Cost;
      SlotDoubts[Slot] = Doubt;
      if (Rule.OtherObject)
        OtherObjectSlots.insert(Slot);
    }
  }
  for (const model::Boundary &Rule : Pool.Model.Boundaries)
    for (Symbol Slot : Matching(Rule.All)) {
      Boundaries.insert(Slot);
      if (Rule.CarriesData)
        DataSlots.insert(Slot);
    }
  for (const model::LifeCycle &Rule : Pool.Model.LifeCycles) {
    for (Symbol Slot : Pool.symbols(Rule, Rule.OnUse))
      Waking.insert(Slot);
    for (Symbol Slot : Pool.symbols(Rule, Rule.Questions))
      Questions.insert(Slot);
  }
  for (const model::Completion &Rule : Pool.Model.Completions) {
    for (Symbol Slot : Pool.symbols(Rule, Rule.StartedBy))
      Starters.insert(Slot);
    for (Symbol Slot : Pool.symbols(Rule, Rule.Runs))
      Completing.insert(Slot);
    for (Symbol Slot : Pool.symbols(Rule, Rule.Interrupts))
      Interrupts.insert(Slot);
  }
  for (const model::FunctionGate &Rule : Pool.Model.FunctionGates)
    for (FunctionId Id : functionsBehind(Pool, Rule))
      Guarded[Id] = Pool.addGates(
          Pool.addGate(Rule.Kind, Rule.Detail, Pool.Calls[Id].File,
                       Pool.Calls[Id].Line, {Rule.Privilege, Rule.Setup}));

  std::vector<std::string> Owned;
  llvm::DenseSet<Symbol> Makers;
  for (const model::Lifetimes &Rule : Pool.Model.Lifetimes) {
    appendRows(Owned, Rule.StackCallbacks);
    for (auto [Names, Set] : {std::pair(&Rule.BootSections, &InitSections),
                              std::pair(&Rule.HandleTables, &Handles),
                              std::pair(&Rule.LastingSlots, &Lasting),
                              std::pair(&Rule.OwnersCallbacks, &PerObject),
                              std::pair(&Rule.Constructors, &Makers)})
      for (Symbol Name : Pool.symbols(Rule, *Names))
        Set->insert(Name);
  }
  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs))
    if (Where.Installer == None && Makers.contains(Where.Slot))
      Constructors[Where.Holder] = Id;
  findCallbacks(Tables, Owned);
}

/// True for an assignment to a field of a local struct. A compound literal is
/// on its way into some other struct.
static bool storesOnStack(const Body &Code, const Node &N) {
  if (!N.is(NodeKind::Assign) || !Code[N.A].is(NodeKind::Member))
    return false;
  const Node *Place = &Code[N.A];
  while (Place->is(NodeKind::Member) && !Place->has(Node::Arrow))
    Place = &Code[Place->A];
  if (!Place->is(NodeKind::Local))
    return false;
  return Code.Locals[Place->A].Name ||
         llvm::any_of(Code.Nodes, [&](const Node &Copy) {
           return Copy.is(NodeKind::Assign) &&
                  Code[Copy.A].is(NodeKind::Local) &&
                  Code[Copy.B].is(NodeKind::Local) &&
                  Code[Copy.B].A == Place->A;
         });
}

bool CallPolicy::staysOnStack(FunctionId Callee, uint32_t Position,
                              unsigned Depth) const {
  const Body &Code = Pool.Linked.Bodies[Callee];
  return Depth && llvm::any_of(Code.Nodes, [&](const Node &N) {
           if (N.is(NodeKind::Call) && N.Name && Code[N.A].A != None)
             for (auto [Next, Argument] : llvm::enumerate(Code.arguments(N)))
               if (Code.parameterOf(Argument) == Position &&
                   staysOnStack(Code[N.A].A, Next, Depth - 1))
                 return true;
           return storesOnStack(Code, N) && Code.parameterOf(N.B) == Position;
         });
}

/// It is given to a helper that puts it in a struct on its own stack.
bool CallPolicy::isPassedForStack(const Install &Where) const {
  constexpr unsigned DeepestHelper = 3;
  const Body &Code = Pool.Linked.Bodies[Where.Installer];
  const Node &Call = Code[Where.At];
  if (!Call.is(NodeKind::Call) || !Call.Name || Code[Call.A].A == None)
    return false;
  return llvm::any_of(llvm::enumerate(Code.arguments(Call)), [&](auto One) {
    const Node &Value = Code[Code.origin(One.value())];
    return Value.is(NodeKind::Function) && Value.A == Where.Target &&
           staysOnStack(Code[Call.A].A, One.index(), DeepestHelper);
  });
}

bool CallPolicy::removes(Symbol Callee) {
  auto [Known, IsNew] = Removers.try_emplace(Callee);
  if (IsNew)
    for (const model::Conventions &Rule : Pool.Model.Conventions)
      Known->second |= matchesAny(Rule.Removers, Pool.text(Callee));
  return Known->second;
}

void CallPolicy::findCallbacks(Handlers &Tables,
                               const std::vector<std::string> &Owned) {
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind == CallKind::Deferred)
      for (const CallTarget &Target : Pool.Calls.targetsOf(Site))
        HandedOff.insert(Target.Installed);

  constexpr uint32_t SmallShare = 50;
  llvm::DenseMap<Symbol, uint32_t> Installed;
  for (const Install &Where : Pool.Calls.Installs)
    ++Installed[Where.Slot];
  for (const CallSite &Site : Pool.Calls.Sites)
    if (Site.Kind == CallKind::Indirect &&
        Site.Targets.Count * SmallShare < Installed.lookup(Site.Through))
      Dedicated.insert(&Site);

  for (const Notification &One : Pool.Linked.Notifications)
    HandedOff.insert(One.Handler);

  for (auto [Id, Where] : llvm::enumerate(Pool.Calls.Installs)) {
    if (Where.Installer == None || Where.Holder != None ||
        HandedOff.contains(Id) || Tables.isDescribed(Where.Slot))
      continue;
    // A slot with one handler has no callers to tell apart.
    const Body &Code = Pool.Linked.Bodies[Where.Installer];
    if (!isPassedForStack(Where) && (Installed.lookup(Where.Slot) < 2 ||
                                     !storesOnStack(Code, Code[Where.At])))
      continue;
    Callbacks.insert(Id);
    if (matchesAny(Owned, Pool.text(Where.Slot)))
      HandedOff.insert(Id);
  }
}

DoubtId CallPolicy::doubtOf(const CallSite &Site, FunctionId Callee) const {
  if (Site.Guessed)
    return Site.Kind == CallKind::Deferred ? NotQueued : Lost;
  return EntryDoubts[Callee] || Site.Kind == CallKind::Direct
             ? EntryDoubts[Callee]
             : SlotDoubts.lookup(Site.Through);
}

uint16_t CallPolicy::costOf(const CallSite &Site, FunctionId Callee) const {
  constexpr uint16_t Deferring = 6;
  uint16_t Cost = EntryCosts[Callee];
  if (Site.Kind == CallKind::Deferred)
    return Cost + Deferring;
  if (Site.Kind == CallKind::Indirect)
    Cost += std::bit_width(Site.Targets.Count) +
            SlotCosts.lookup(Site.Through) + (Site.Guessed ? DetourCost : 0);
  return Cost;
}

} // namespace kreach
